/* A program with a memory pool of its own, which it describes to vramtrace.
 *
 *     vramtrace run -o slab-trace --simulate t4 --capacity 2GiB -- build/examples/slab_pool
 *
 * The pool cuts slabs into slots, and each slab serves one slot size. The program keeps a few small
 * blocks in many slabs, and then finds no room for a large one. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "abi/cuda_runtime.h" /* With the CUDA toolkit, this is <cuda_runtime.h>. */
#include "vramtrace.h"

#define MIB ((size_t)1 << 20)
#define SLAB_BYTES (256 * MIB)
#define SMALLEST_SLOT (4 * MIB)
#define MOST_SLABS 64
#define TILES 448

static struct slab {
    char *memory;
    size_t slot_bytes;
    bool is_taken[SLAB_BYTES / SMALLEST_SLOT];
} slabs[MOST_SLABS];

static vramtrace_pool traced;

static bool grow(struct slab *slab, size_t slot_bytes)
{
    vramtrace_pool_grow_begin(traced);
    cudaError_t result = cudaMalloc((void **)&slab->memory, SLAB_BYTES);
    vramtrace_pool_grow_end();

    slab->slot_bytes = result == cudaSuccess ? slot_bytes : 0;
    return result == cudaSuccess;
}

static void *pool_allocate(size_t bytes)
{
    size_t slot_bytes = SMALLEST_SLOT;

    while (slot_bytes < bytes)
        slot_bytes *= 2;
    for (struct slab *slab = slabs; slab < slabs + MOST_SLABS; slab++) {
        if (!slab->slot_bytes && !grow(slab, slot_bytes))
            break;
        for (size_t slot = 0; slab->slot_bytes == slot_bytes && slot < SLAB_BYTES / slot_bytes;
             slot++) {
            if (slab->is_taken[slot])
                continue;
            slab->is_taken[slot] = true;
            vramtrace_pool_alloc(traced, slab->memory + slot * slot_bytes, bytes, slot_bytes);
            return slab->memory + slot * slot_bytes;
        }
    }
    vramtrace_pool_out_of_memory(traced, bytes);
    return NULL;
}

static void pool_free(void *block)
{
    vramtrace_pool_free(traced, block);
    for (struct slab *slab = slabs; slab < slabs + MOST_SLABS && slab->slot_bytes; slab++) {
        size_t offset = (uintptr_t)block - (uintptr_t)slab->memory;

        if (offset < SLAB_BYTES)
            slab->is_taken[offset / slab->slot_bytes] = false;
    }
}

int main(void)
{
    void *tiles[TILES];

    if (cudaSetDevice(0) != cudaSuccess) {
        fputs("slab_pool: there is no GPU\n", stderr);
        return EXIT_FAILURE;
    }
    traced = vramtrace_pool_create("slabs", 0);

    for (int i = 0; i < TILES; i++)
        tiles[i] = pool_allocate(3 * MIB); /* mark: tiles */
    for (int i = 0; i < TILES; i++) {
        if (i % 32)
            pool_free(tiles[i]);
    }
    if (!pool_allocate(200 * MIB)) { /* mark: image */
        fputs("slab_pool: out of memory\n", stderr);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
