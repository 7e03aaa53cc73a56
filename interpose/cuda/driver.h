/* The real driver's functions, and the shape that every hook has. */
#ifndef VRAMTRACE_CUDA_DRIVER_H
#define VRAMTRACE_CUDA_DRIVER_H

/* Whatever the tracer defines of these is a hook, and so is exported. */
#pragma GCC visibility push(default)
#include "abi/cuda_driver.h"
#include "abi/cuda_driver_newest.h"
#include "read_use.h"
#pragma GCC visibility pop

#include "cuda/entry_points.h"
#include "cuda/watched_calls.h"
#include "support/process.h"

#define HOOK_INDEX(export, name, version, per_thread) DRIVER_##export,
#define QUERY_INDEX(export) DRIVER_##export,
enum driver_function {
    HOOKED_FUNCTIONS(HOOK_INDEX) WATCHED_FUNCTIONS(HOOK_INDEX) QUERIED_FUNCTIONS(QUERY_INDEX)
        DRIVER_FUNCTIONS
};

#define FIRST_WATCHED DRIVER_cuModuleLoad

/* NULL if the program has not loaded a driver, or the driver lacks the function. */
void *driver_function(enum driver_function function);
const char *driver_function_name(enum driver_function function);
void *driver_handle(void);

/* The profile's name if the driver is the simulated one, else NULL. */
const char *driver_simulated_gpu(void);
/* Of this thread's latest copy from the simulated GPU. */
enum vrt_read_use driver_simulated_read_use(void);

/* Calls the real function, past any hook. */
#define DRIVER(name, ...)                                                    \
    (driver_function(DRIVER_##name)                                          \
         ? ((__typeof__(name) *)driver_function(DRIVER_##name))(__VA_ARGS__) \
         : CUDA_ERROR_NOT_SUPPORTED)

/* The hooked call that this thread is in, until its failure has been recorded. */
extern __thread const char *unrecorded_call;

/* Records that this call ran out of memory, with no size to show. NULL is the current device. */
struct device;
void record_unsized_failure(const struct device *device);

/* Defines `function`, the hook of `name`. Its result is `call`: an expression that can use `real`,
 * the driver's function. A call that the driver makes to itself, as under WSL, goes straight
 * through and counts once. Any call can run out of memory, since the driver allocates as it goes.
 */
#define HOOK_AS(function, name, parameters, arguments, call)              \
    CUresult function parameters                                          \
    {                                                                     \
        KEEP_ERRNO;                                                       \
        __typeof__(function) *real = driver_function(DRIVER_##name);      \
                                                                          \
        if (!real)                                                        \
            return CUDA_ERROR_NOT_INITIALIZED;                            \
        if (this_thread.in_driver_hook)                                   \
            return real arguments;                                        \
        this_thread.in_driver_hook = true;                                \
        unrecorded_call = #name;                                          \
        CUresult hooked_result = (call);                                  \
        if (hooked_result == CUDA_ERROR_OUT_OF_MEMORY && unrecorded_call) \
            record_unsized_failure(NULL);                                 \
        this_thread.in_driver_hook = false;                               \
        return hooked_result;                                             \
    }

#define HOOK(name, parameters, arguments, call) HOOK_AS(name, name, parameters, arguments, call)

/* The same, for a function and its twin: the one for per-thread streams, or a later version. */
#define HOOK_PAIR(name, twin, parameters, arguments, call) \
    HOOK(name, parameters, arguments, call) HOOK(name##twin, parameters, arguments, call)

#endif
