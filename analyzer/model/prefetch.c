/* With many live blocks an event mostly waits for memory: for the map's slot, and then for the
 * block that the slot names. Asking for a whole batch's at once lets those waits overlap. */
#include "model/model.h"

/* Fewer blocks than this stay in the cache by themselves. */
#define MANY_BLOCKS 2048

static const struct pool *crowded_pool(const struct model *model, const struct vrt_record *event)
{
    if (!vrt_is_block_kind(event->kind) || event->block_free.pool >= model->pools.count)
        return NULL;

    const struct pool *pool = model->pools.items[event->block_free.pool];
    return pool && pool->blocks.count >= MANY_BLOCKS ? pool : NULL;
}

static const struct map_slot *home_slot(const struct pool *pool, const struct vrt_record *event)
{
    return &pool->blocks.slots[map_home(&pool->blocks, event->block_free.address)];
}

static void prefetch_block(const struct block *block)
{
    __builtin_prefetch(block);
    __builtin_prefetch(&block->memory);
}

void model_prefetch(const struct model *model, const struct event_batch *batch)
{
    const struct vrt_record *end = batch->events + batch->count;
    size_t allocations = 0;

    if (!batch->count || (!crowded_pool(model, batch->events) && !crowded_pool(model, end - 1)))
        return;
    for (const struct vrt_record *event = batch->events; event < end; event++) {
        const struct pool *pool = crowded_pool(model, event);

        if (pool)
            __builtin_prefetch(home_slot(pool, event));
    }
    for (const struct vrt_record *event = batch->events; event < end; event++) {
        const struct pool *pool = crowded_pool(model, event);
        const struct device *device = pool ? pool->device : NULL;

        if (!pool)
            continue;
        if (event->kind != VRT_BLOCK_ALLOC && home_slot(pool, event)->value)
            prefetch_block(&device->blocks.items[home_slot(pool, event)->value - 1]);
        else if (event->kind == VRT_BLOCK_ALLOC && ++allocations <= device->empty_slots.count)
            prefetch_block(
                &device->blocks
                     .items[device->empty_slots.items[device->empty_slots.count - allocations]]);
    }
}
