#include "analysis/phases.h"

#include "model/moment_tracker.h"

struct phases phases_create(struct sites *sites, const struct trace *trace)
{
    return (struct phases){
        .sites = sites,
        .stacks_name_categories = trace->lacks & TRACE_LACKS_STACKS,
        .stackless_is_backward =
            (trace->lacks & TRACE_LACKS_DRIVER) && trace->tables.stacks.count > 1,
    };
}

void phases_free(struct phases *phases)
{
    array_free(&phases->devices);
    array_free(&phases->thread_stages);
    array_free(&phases->stages);
    array_free(&phases->freed_in_backward);
}

static enum stage stage_from_facts(struct phases *phases, uint32_t stack)
{
    const struct stack_facts *facts = sites_facts(phases->sites, stack);

    if (facts->activity == ACTIVITY_OPTIMIZER && !(facts->traits & TRAIT_BACKWARD))
        return STAGE_UPDATE;
    /* Only autograd's threads allocate with no Python frame at all. */
    if ((facts->traits & TRAIT_BACKWARD) || (phases->stackless_is_backward && facts->own_rank == 0))
        return STAGE_BACKWARD;
    return STAGE_OTHER;
}

void phases_learn_stages(struct phases *phases, uint32_t stack)
{
    while (stack >= phases->stages.count)
        array_push(&phases->stages,
                   (uint8_t)stage_from_facts(phases, (uint32_t)phases->stages.count));
}

/* The model has already given the old phase to the block, and to any peak that it set. */
static void begin_phase(struct model *model, struct device *device)
{
    device->blocks.items[model->allocated - device->blocks.items].phase = ++device->phase;
    array_for_each (tracker, &device->trackers) {
        if ((*tracker)->at.event_number == model->event_number)
            (*tracker)->at.phase = device->phase;
    }
}

static void follow_stage(struct phases *phases, struct model *model, const struct vrt_record *event)
{
    struct device *device = model->pools.items[event->block_alloc.pool]->device;
    enum stage stage = phases_stage_of(phases, (uint32_t)event->block_alloc.stack);

    if (device->id >= phases->devices.count || event->thread >= phases->thread_stages.count) {
        array_extend(&phases->devices, device->id + 1);
        array_extend(&phases->thread_stages, event->thread + 1);
    }
    phases->thread_stages.items[event->thread] |= (uint8_t)(1 << stage);

    struct pass_counts *passes = &phases->devices.items[device->id];
    if (stage != passes->stage) {
        passes->stage = stage;
        passes->begun[stage]++;
        begin_phase(model, device);
    }
}

bool phases_ended_in_backward(struct phases *phases, const struct block *block)
{
    if (block->freed == NEVER)
        return false;
    if (block->free_thread && block->free_thread < phases->thread_stages.count &&
        phases->thread_stages.items[block->free_thread] == 1 << STAGE_BACKWARD)
        return true;
    /* Some inputs repeat the allocation's stack for the free, or give none, which says nothing. */
    return block->free_stack && block->free_stack != block->stack &&
           phases_stage_of(phases, block->free_stack) == STAGE_BACKWARD;
}

static void note_free(struct phases *phases, const struct model *model, const struct block *block)
{
    if (!block->pool || (block->stack < phases->freed_in_backward.count &&
                         phases->freed_in_backward.items[block->stack]))
        return;
    /* A snapshot has no threads, and often no stacks for frees, so only the timing tells. */
    bool in_backward = block->free_thread
                           ? phases_ended_in_backward(phases, block)
                           : phases_passes(phases, model->pools.items[block->pool]->device).stage ==
                                 STAGE_BACKWARD;
    if (in_backward) {
        array_extend(&phases->freed_in_backward, block->stack + 1);
        phases->freed_in_backward.items[block->stack] = true;
    }
}

void phases_observe(struct phases *phases, struct model *model, const struct vrt_record *event)
{
    if (event->kind == VRT_BLOCK_ALLOC && model->allocated && !model->restating)
        follow_stage(phases, model, event);
    if (model->freed)
        note_free(phases, model, model->freed);
}

static void observe_again(void *phases, struct pass *pass)
{
    if (pass->event->kind == VRT_BLOCK_ALLOC)
        phases_observe(phases, pass->model, pass->event);
}

static void finish_again(void *phases, struct pass *pass)
{
    (void)pass;
    phases_free(phases);
    free(phases);
}

void phases_join_again(const struct phases *phases, struct pass *pass)
{
    struct phases *again = memory_zeroed(1, sizeof *again);

    *again = phases_create(phases->sites, pass->trace);
    pass_add(pass, (struct observer){again, .after = observe_again, .finish = finish_again});
}

struct pass_counts phases_passes(const struct phases *phases, const struct device *device)
{
    return device->id < phases->devices.count ? phases->devices.items[device->id]
                                              : (struct pass_counts){0};
}
