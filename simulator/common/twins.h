/* The _ptsz and _ptds twins, which programs built for per-thread default streams call. The includer
 * defines TWIN_RESULT and TWIN_WAIT, its API's result type and its wait for a stream. */
#ifndef SIMULATOR_TWINS_H
#define SIMULATOR_TWINS_H

#include "abi/cuda_driver_types.h"
#include "common/common.h"

static inline CUstream own(CUstream stream)
{
    return stream ? stream : CU_STREAM_PER_THREAD;
}

/* Arguments are named by position: a twin only passes them on. */
#define TWIN(name, parameters, arguments) \
    __typeof__(name) name##_ptsz;         \
    TWIN_RESULT name##_ptsz parameters    \
    {                                     \
        return name arguments;            \
    }

/* A blocking call is its asynchronous form on the thread's own stream, and a wait. */
#define BLOCKING_TWIN(name, parameters, asynchronous, ...)    \
    __typeof__(name) name##_ptds;                             \
    TWIN_RESULT name##_ptds parameters                        \
    {                                                         \
        TRY(asynchronous(__VA_ARGS__, CU_STREAM_PER_THREAD)); \
        return TWIN_WAIT(CU_STREAM_PER_THREAD);               \
    }

#endif
