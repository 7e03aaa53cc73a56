/* The driver's live allocations, and their records. frees.h keeps frees in order with them. */
#ifndef VRAMTRACE_CUDA_ALLOCATIONS_H
#define VRAMTRACE_CUDA_ALLOCATIONS_H

#include "cuda/devices.h"
#include "cuda/misuse.h"

struct allocation {
    struct vrt_driver_alloc record; /* Its id is 0 if there is no such allocation. */
    CUcontext context;              /* The one that it ends with, if any. */
    uint32_t references;
    bool is_segment;     /* Its pool's segment records come from the driver's calls. */
    bool awaits_mapping; /* Virtual memory made outside any pool, which may yet go under one. */
};

struct attempt {
    const struct device *device;
    enum vrt_memory memory;
    uint64_t size;
};

/* Records the outcome of a call for a virtual-memory handle. For a success, returns the allocation
 * for the caller to keep. Unless a pool made the call, it goes to `likely_pool`, which may be 0. */
struct allocation allocation_record(struct attempt attempt, CUresult result, uint32_t likely_pool);

/* For these two, the caller holds the lock. The second says whose the memory turned out to be. */
void allocation_record_free(const struct allocation *allocation, uint32_t stack);
void allocation_settle_pool(struct allocation *allocation, uint32_t pool);

/* Records the outcome of a call whose allocation is known by `key`: an address or an array's
 * handle. Opening imported memory again adds a reference. Returns the result. */
CUresult allocation_add(struct attempt attempt, CUresult result, uint64_t key);

/* For these four, the caller holds the lock. The first two give zeros if there is none. */
struct allocation allocation_at(uint64_t key);
struct target allocation_holding(uint64_t key);
void allocation_drop(uint64_t key, uint32_t stack); /* One reference. */
void allocation_restore(uint64_t key, struct allocation dropped);

void allocations_end_context(CUcontext context);

#endif
