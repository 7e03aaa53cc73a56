/* For allocators that are C++ objects, and are known by their addresses. Each becomes a pool when
 * the driver first gives it memory on a card, so one that serves the host never does. */
#ifndef VRAMTRACE_POOLS_OBJECT_POOLS_H
#define VRAMTRACE_POOLS_OBJECT_POOLS_H

#include "pools/pool.h"

struct object_pool {
    uint32_t id; /* 0 until it is a pool. */
    const struct device *device;
    uint64_t limit;    /* Or 0. */
    bool is_elsewhere; /* It has served a request without the card's memory. */
};

struct object_pool object_pool_of(const void *object);
void object_pool_set_limit(const void *object, uint64_t limit);

/* Until pool_end_request, the thread's calls to the driver are for that object. */
void object_pool_begin_request(const void *object, enum vrt_pool_kind kind, const char *name,
                               uint64_t size);

/* Within a request. One that fails before it has asked the driver makes a pool too. */
void object_pool_give_up(void);

void object_pool_add_block(const void *object, const void *block, uint64_t requested,
                           uint64_t size);
void object_pool_free_block(const void *object, const void *block);

/* When the object is destroyed, since another may get its address. */
void object_pool_forget(const void *object);

#endif
