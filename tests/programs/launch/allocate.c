/* allocate MIB [wait]: allocates once. With "wait", it then says so and reads its input to the end.
 */
#include <stdio.h>
#include <stdlib.h>

#include "abi/cuda_driver.h"

static inline __attribute__((always_inline)) CUresult take(CUdeviceptr *memory, size_t bytes)
{
    return cuMemAlloc_v2(memory, bytes); /* mark: inlined */
}

int main(int argc, char **argv)
{
    CUcontext context;
    CUdeviceptr memory;

    if (argc < 2 || cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context))
        return 9;
    if (take(&memory, strtoull(argv[1], NULL, 10) << 20)) /* mark: caller */
        return 3;
    if (argc > 2) {
        puts("allocated");
        fflush(stdout);
        while (getchar() != EOF)
            continue;
    }
    return 0;
}
