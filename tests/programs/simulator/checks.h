/* What the simulator's test programs share. They run on cards of 1 GiB, with 100 MiB contexts. */
#ifndef VRAMTRACE_TESTS_SIMULATOR_CHECKS_H
#define VRAMTRACE_TESTS_SIMULATOR_CHECKS_H

#include "tracer/scenario.h"

#define CAPACITY (1024 * MIB)
#define CONTEXT (100 * MIB)

#define FAILS(call, error) REQUIRE((call) == CUDA_ERROR_##error)
#define SCENARIO(function)  \
    {                       \
#function, function \
    }

/* What the current card holds beside one context. */
static inline size_t used(void)
{
    size_t free_bytes, total;

    CHECK(cuMemGetInfo_v2(&free_bytes, &total));
    REQUIRE(total == CAPACITY);
    return total - free_bytes - CONTEXT;
}

static inline CUstream new_stream(unsigned flags)
{
    CUstream stream;

    CHECK(cuStreamCreate(&stream, flags));
    return stream;
}

static inline CUresult launch(CUstream stream)
{
    return cuLaunchKernel((CUfunction)&arguments, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL);
}

static inline CUmemGenericAllocationHandle new_physical(size_t size)
{
    CUmemGenericAllocationHandle handle;
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                      .requestedHandleTypes =
                                          CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
                                      .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};

    CHECK(cuMemCreate(&handle, size, &properties, 0));
    return handle;
}

#endif
