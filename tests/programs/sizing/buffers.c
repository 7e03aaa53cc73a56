/* Holds 100 MiB, and then in each of three steps 3 MiB for each sample of its argument. */
#include <stdlib.h>

#include "abi/cuda_runtime.h"

#define MIB ((size_t)1 << 20)

int main(int argc, char **argv)
{
    size_t samples = argc > 1 ? strtoul(argv[1], NULL, 10) : 1;
    void *weights, *inputs, *outputs;

    if (cudaMalloc(&weights, 100 * MIB))
        return 1;
    for (int step = 0; step < 3; step++) {
        if (cudaMalloc(&inputs, samples * MIB) || cudaMalloc(&outputs, samples * 2 * MIB))
            return 1;
        cudaFree(outputs);
        cudaFree(inputs);
    }
    return cudaFree(weights) != 0;
}
