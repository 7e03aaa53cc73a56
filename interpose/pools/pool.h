/* What every framework's adapter shares: how a pool's driver calls are told from direct ones, and
 * how its segments are recorded. */
#ifndef VRAMTRACE_POOLS_POOL_H
#define VRAMTRACE_POOLS_POOL_H

#include "cuda/devices.h"
#include "trace_format.h"

/* The request that a pool is serving on this thread. An adapter fills in what it knows. */
struct pool_request {
    /* Set while the driver's calls are the pool's. It gives the pool's id on a device. */
    uint32_t (*pool_on)(const struct device *device);
    uint64_t size;
    CUstream stream;
    uint32_t stack;
    uint32_t layer, shape; /* For the record of an OOM. */
    uint32_t private_pool;
    uint32_t segment_flags;
    bool reports_segments; /* Otherwise each of the driver's allocations is one. */
    bool ends_at_refusal;  /* The pool aborts the program if the driver has no room. */

    /* What the driver's hooks saw. */
    const struct device *grew_on;
    uint64_t refused_bytes;
    uint64_t page_size;
};

extern __thread struct pool_request this_request;

/* The pool on whose behalf this thread is calling the driver, or 0. */
uint32_t pool_making_call(const struct device *device);

/* The stack that the adapter captured for the request, or else the thread's. */
uint32_t pool_request_stack(void);

/* Ends the thread's request. This is the safe moment for a sample, as the pool holds no lock. */
void pool_end_request(const struct device *device);

void pool_record_oom(const struct device *device, uint32_t pool, uint64_t requested,
                     uint64_t maybe_limit);

/* For the rest, the caller holds the lock. */

uint32_t pool_define(enum vrt_pool_kind kind, const struct device *device, const char *name,
                     uint32_t flags);
uint32_t pool_stream_number(CUstream stream);
void pool_add_segment(uint64_t pool, uint64_t address, uint64_t size, uint32_t stack,
                      bool is_expandable);
void pool_remove_segment(uint64_t pool, uint64_t address, uint64_t size, uint32_t stack);

/* Records any kind of free, unless the block was never seen, as one from before the hook. */
void pool_free_block(enum vrt_kind kind, uint32_t pool, uint64_t address, uint32_t stack);

/* `settings` is the id of a string. */
void pool_record_settings(uint32_t pool, uint32_t settings);
void pool_record_size(uint32_t pool, const char *key, uint64_t bytes);
void pool_record_limit(uint32_t pool, uint64_t bytes);

#endif
