#include "analysis/habits.h"

struct habits habits_create(struct sites *sites, const struct trace *trace)
{
    return (struct habits){
        .sites = sites,
        .stackless_is_backward =
            (trace->lacks & TRACE_LACKS_DRIVER) && trace->tables.stacks.count > 1,
    };
}

void habits_free(struct habits *habits)
{
    array_free(&habits->devices);
    array_free(&habits->thread_stages);
    array_free(&habits->stages);
    array_free(&habits->freed_in_backward);
}

static enum stage stage_from_facts(struct habits *habits, uint32_t stack)
{
    const struct stack_facts *facts = sites_facts(habits->sites, stack);

    if (facts->activity == ACTIVITY_OPTIMIZER && !(facts->traits & TRAIT_BACKWARD))
        return STAGE_UPDATE;
    /* Only autograd's threads allocate with no Python frame at all. */
    if ((facts->traits & TRAIT_BACKWARD) || (habits->stackless_is_backward && facts->own_rank == 0))
        return STAGE_BACKWARD;
    return STAGE_OTHER;
}

enum stage habits_stage_of(struct habits *habits, uint32_t stack)
{
    while (stack >= habits->stages.count)
        array_push(&habits->stages,
                   (uint8_t)stage_from_facts(habits, (uint32_t)habits->stages.count));
    return habits->stages.items[stack];
}

static void follow_stage(struct habits *habits, struct model *model, const struct vrt_record *event)
{
    if (!event->block_alloc.pool || event->block_alloc.pool >= model->pools.count)
        return;

    struct device *device = model->pools.items[event->block_alloc.pool]->device;
    enum stage stage = habits_stage_of(habits, (uint32_t)event->block_alloc.stack);
    array_extend(&habits->devices, device->id + 1);
    array_extend(&habits->thread_stages, event->thread + 1);
    habits->thread_stages.items[event->thread] |= (uint8_t)(1 << stage);

    struct rhythm *rhythm = &habits->devices.items[device->id];
    if (stage != rhythm->stage) {
        rhythm->stage = stage;
        rhythm->begun[stage]++;
        device->phase++;
    }
}

bool habits_ended_in_backward(struct habits *habits, const struct block *block)
{
    if (block->freed == NEVER)
        return false;
    if (block->free_thread && block->free_thread < habits->thread_stages.count &&
        habits->thread_stages.items[block->free_thread] == 1 << STAGE_BACKWARD)
        return true;
    /* Some inputs repeat the allocation's stack for the free, or give none, which says nothing. */
    return block->free_stack && block->free_stack != block->stack &&
           habits_stage_of(habits, block->free_stack) == STAGE_BACKWARD;
}

static void note_free(struct habits *habits, const struct model *model, const struct block *block)
{
    if (!block->pool)
        return;
    /* A snapshot has no threads, and often no stacks for frees, so only the timing tells. */
    bool in_backward = block->free_thread
                           ? habits_ended_in_backward(habits, block)
                           : habits_rhythm(habits, model->pools.items[block->pool]->device).stage ==
                                 STAGE_BACKWARD;
    if (in_backward) {
        array_extend(&habits->freed_in_backward, block->stack + 1);
        habits->freed_in_backward.items[block->stack] = true;
    }
}

void habits_prefetch(const struct habits *habits, const struct model *model,
                     const struct event_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        const struct vrt_record *event = &batch->events[i];

        if (vrt_is_block_kind(event->kind) && event->block_free.stack < habits->stages.count)
            __builtin_prefetch(&habits->stages.items[event->block_free.stack]);
    }
    model_prefetch(model, batch);
}

void habits_apply(struct habits *habits, struct model *model, const struct vrt_record *event,
                  bool restated)
{
    if (event->kind == VRT_BLOCK_ALLOC && !restated)
        follow_stage(habits, model, event);
    model_apply(model, event, restated);
    if (model->freed)
        note_free(habits, model, model->freed);
}

struct rhythm habits_rhythm(const struct habits *habits, const struct device *device)
{
    return device->id < habits->devices.count ? habits->devices.items[device->id]
                                              : (struct rhythm){0};
}
