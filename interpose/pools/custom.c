#include "pools/custom.h"

#include "pools/pool.h"
#include "stack/stack.h"
#include "support/lock.h"
#include "support/table.h"
#include "writer/recorder.h"

static PER_PROCESS struct table devices_by_pool;

static __thread uint32_t growing_pool;
static __thread uint64_t refused_bytes;

/* NULL for an id that this process did not give out. */
static const struct device *device_of(uint32_t pool)
{
    tracer_lock();

    const struct device *const *kept = table_find(&devices_by_pool, pool);
    const struct device *device = kept ? *kept : NULL;
    tracer_unlock();
    return device;
}

uint32_t custom_pool_create(const char *name, int ordinal)
{
    KEEP_ERRNO;
    const struct device *device = device_at(ordinal);

    if (!device) {
        record_note("The pool \"%s\" is not traced: CUDA had no device %d when it was created.",
                    name ? name : "", ordinal);
        return 0;
    }
    recorder_lock();

    uint32_t pool = pool_define(VRT_POOL_CUSTOM, device, name ? name : "", 0);
    const struct device **kept = table_add(&devices_by_pool, pool, sizeof(void *));
    if (kept)
        *kept = device;
    recorder_unlock();
    return pool;
}

static uint32_t growing_pool_on(const struct device *device)
{
    return device_of(growing_pool) == device ? growing_pool : 0;
}

void custom_pool_grow_begin(uint32_t pool)
{
    growing_pool = pool;
    this_request = (struct pool_request){.pool_on = growing_pool_on};
}

void custom_pool_grow_end(void)
{
    KEEP_ERRNO;

    refused_bytes = this_request.refused_bytes;
    pool_end_request(NULL);
}

void custom_pool_alloc(uint32_t pool, const void *block, size_t requested, size_t size)
{
    KEEP_ERRNO;

    refused_bytes = 0;
    if (!block || !device_of(pool))
        return;
    record(&(struct vrt_record){VRT_BLOCK_ALLOC,
                                .block_alloc = {(uintptr_t)block, pool, stack_capture(), requested,
                                                size > requested ? size - requested : 0}});
}

void custom_pool_free(uint32_t pool, const void *block)
{
    KEEP_ERRNO;

    if (!device_of(pool))
        return;

    uint32_t stack = stack_capture();
    recorder_lock();
    pool_free_block(VRT_BLOCK_FREE, pool, (uintptr_t)block, stack);
    recorder_unlock();
}

void custom_pool_out_of_memory(uint32_t pool, size_t requested)
{
    KEEP_ERRNO;
    const struct device *device = device_of(pool);

    if (!device)
        return;
    if (refused_bytes)
        this_request.refused_bytes = refused_bytes;
    refused_bytes = 0;
    pool_record_oom(device, pool, requested, 0);
}
