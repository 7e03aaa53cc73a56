#include "pools/object_pools.h"

#include "stack/stack.h"
#include "support/lock.h"
#include "support/table.h"
#include "writer/recorder.h"

static PER_PROCESS struct table pools;

static __thread struct {
    const void *object;
    enum vrt_pool_kind kind;
    const char *name;
} serving;

static struct object_pool *entry_for(const void *object)
{
    return table_add(&pools, (uintptr_t)object, sizeof(struct object_pool));
}

struct object_pool object_pool_of(const void *object)
{
    KEEP_ERRNO;

    tracer_lock();

    const struct object_pool *known = table_find(&pools, (uintptr_t)object);
    const struct object_pool pool = known ? *known : (struct object_pool){0};
    tracer_unlock();
    return pool;
}

void object_pool_set_limit(const void *object, uint64_t limit)
{
    KEEP_ERRNO;

    tracer_lock();

    struct object_pool *pool = entry_for(object);
    if (pool)
        pool->limit = limit;
    tracer_unlock();
}

static uint32_t pool_on(const struct device *device)
{
    recorder_lock();

    struct object_pool *pool = entry_for(serving.object);
    if (pool && !pool->id) {
        pool->id = pool_define(serving.kind, device, serving.name, 0);
        pool->device = device;
        if (pool->limit)
            pool_record_limit(pool->id, pool->limit);
    }

    const uint32_t id = pool && pool->device == device ? pool->id : 0;
    recorder_unlock();
    return id;
}

void object_pool_begin_request(const void *object, enum vrt_pool_kind kind, const char *name,
                               uint64_t size)
{
    serving.object = object;
    serving.kind = kind;
    serving.name = name;
    this_request = (struct pool_request){pool_on, .size = size};
}

/* These allocators try ever smaller pieces, so all that they needed is the request. */
void object_pool_give_up(void)
{
    KEEP_ERRNO;
    const struct object_pool known = object_pool_of(serving.object);
    const struct device *device = known.id ? known.device : current_device();

    if (!device || (known.is_elsewhere && !known.id))
        return;
    this_request.refused_bytes = this_request.size;
    pool_record_oom(device, pool_on(device), this_request.size, 0);
}

void object_pool_add_block(const void *object, const void *block, uint64_t requested, uint64_t size)
{
    KEEP_ERRNO;
    const uint32_t id = object_pool_of(object).id;
    const uint32_t stack = id ? pool_request_stack() : 0;

    recorder_lock();
    if (id) {
        record_locked(&(struct vrt_record){
            VRT_BLOCK_ALLOC, .block_alloc = {(uintptr_t)block, id, stack, requested,
                                             size > requested ? size - requested : 0}});
    } else {
        struct object_pool *pool = entry_for(object);

        if (pool)
            pool->is_elsewhere = true;
    }
    recorder_unlock();
}

void object_pool_free_block(const void *object, const void *block)
{
    KEEP_ERRNO;
    const uint32_t id = object_pool_of(object).id;

    if (!id)
        return;

    const uint32_t stack = stack_capture();
    recorder_lock();
    pool_free_block(VRT_BLOCK_FREE, id, (uintptr_t)block, stack);
    recorder_unlock();
}

void object_pool_forget(const void *object)
{
    KEEP_ERRNO;

    tracer_lock();

    struct object_pool *pool = table_find(&pools, (uintptr_t)object);
    if (pool)
        table_remove(&pools, pool);
    tracer_unlock();
}
