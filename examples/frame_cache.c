/* A video filter that runs out of GPU memory: it keeps a copy of every frame, and never lets go.
 *
 *     vramtrace run -o demo-trace --simulate t4 -- build/examples/frame_cache
 */
#include <stdio.h>
#include <stdlib.h>

#include "abi/cuda_runtime.h" /* With the CUDA toolkit, this is <cuda_runtime.h>. */

#define MIB ((size_t)1 << 20)
#define FRAME_BYTES (380 * MIB)
#define FRAME_COUNT 1000

static void *history[FRAME_COUNT];

static void check(cudaError_t result)
{
    if (result != cudaSuccess) {
        fprintf(stderr, "frame_cache: %s\n", cudaGetErrorString(result));
        exit(EXIT_FAILURE);
    }
}

static void *load_model(void)
{
    void *weights;

    check(cudaMalloc(&weights, 2048 * MIB));
    return weights;
}

static void remember(int index, const void *frame)
{
    check(cudaMalloc(&history[index], FRAME_BYTES)); /* mark: never freed */
    check(cudaMemcpy(history[index], frame, FRAME_BYTES, cudaMemcpyDeviceToDevice));
}

static void filter(int index)
{
    void *frame, *scratch;

    check(cudaMalloc(&frame, FRAME_BYTES));
    check(cudaMalloc(&scratch, 4 * FRAME_BYTES));
    check(cudaMemset(frame, 0, FRAME_BYTES));
    remember(index, frame);
    check(cudaFree(scratch));
    check(cudaFree(frame));
}

int main(void)
{
    void *weights = load_model();

    for (int index = 0; index < FRAME_COUNT; index++)
        filter(index);
    check(cudaFree(weights));
    return EXIT_SUCCESS;
}
