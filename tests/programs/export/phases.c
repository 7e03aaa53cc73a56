/* Direct allocations in two marked steps, one of which is never freed, and a request that fails. */
#include "abi/cuda_runtime.h"
#include "vramtrace.h"

#define MIB ((size_t)1 << 20)

int main(void)
{
    void *kept, *frame, *too_large;

    if (cudaMalloc(&kept, 100 * MIB - 3))
        return 1;
    for (int step = 0; step < 2; step++) {
        vramtrace_range_push("frame");
        if (cudaMalloc(&frame, 200 * MIB + 3) || cudaFree(frame))
            return 1;
        vramtrace_range_pop();
        vramtrace_step();
    }
    return !cudaMalloc(&too_large, 4096 * MIB); /* mark: too large */
}
