/* Calls that free memory, from before the driver sees them until it has answered.
 *
 * A free is recorded once it has succeeded, so one that fails leaves the block as it was. But the
 * driver can hand the memory to another thread before the call returns, so every allocation first
 * records the frees that are under way. */
#ifndef VRAMTRACE_CUDA_FREES_H
#define VRAMTRACE_CUDA_FREES_H

#include "cuda/allocations.h"
#include "cuda/driver_pools.h"

/* The kinds of memory that each call takes, a bit for each. A pool's block is device memory. */
enum {
    FREES_DEVICE = 1 << VRT_MEMORY_DEVICE | 1 << VRT_MEMORY_PITCHED | 1 << VRT_MEMORY_MANAGED |
                   1 << VRT_MEMORY_IMPORTED,
    FREES_ARRAY = 1 << VRT_MEMORY_ARRAY,
    FREES_PINNED = 1 << VRT_MEMORY_PINNED_HOST,
    FREES_REGISTERED = 1 << VRT_MEMORY_REGISTERED_HOST,
    FREES_IMPORTED = 1 << VRT_MEMORY_IMPORTED,
};

struct freeing {
    uint64_t key; /* An address or an array's handle; 0 if there is nothing to record. */
    uint64_t ticket;
    uint32_t stack;
    bool is_right_call, is_of_array;
    /* What was at the key, if anything. */
    struct allocation allocation;
    struct driver_block block;
};

struct freeing free_begin(uint64_t key, unsigned kinds);
CUresult free_end(const struct freeing *freeing, CUresult result);

/* The result of `call`, which frees `key` if that is of one of the kinds. */
#define FREEING(key, kinds, call)                                          \
    ({                                                                     \
        const struct freeing freeing = free_begin((uint64_t)(key), kinds); \
                                                                           \
        free_end(&freeing, (call));                                        \
    })

/* Records the frees that other threads have begun. The caller holds the lock. */
void frees_settle(void);

#endif
