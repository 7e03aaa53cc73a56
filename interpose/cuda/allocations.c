#include "cuda/allocations.h"

#include "cuda/driver_pools.h"
#include "cuda/failures.h"
#include "cuda/frees.h"
#include "cuda/sampler.h"
#include "pools/pool.h"
#include "probe/looks.h"
#include "stack/stack.h"
#include "support/table.h"
#include "writer/recorder.h"

static PER_PROCESS struct table allocations;
static PER_PROCESS uint64_t last_id;

static void record_success(struct allocation *allocation)
{
    const struct vrt_driver_alloc *alloc = &allocation->record;

    allocation->record.id = ++last_id;
    if (vrt_is_on_card(alloc->memory))
        sampler_count(alloc->device, (int64_t)alloc->size);
    else if (vrt_is_on_host(alloc->memory))
        look_count_pinned();
    record_locked(&(struct vrt_record){VRT_DRIVER_ALLOC, .driver_alloc = *alloc});
    if (allocation->is_segment && alloc->address)
        pool_add_segment(alloc->pool, alloc->address, alloc->size, (uint32_t)alloc->stack, false);
}

static struct allocation describe(struct attempt attempt, CUresult result, uint64_t address)
{
    struct allocation allocation = {.references = 1};

    if (!attempt.device)
        return (struct allocation){0};

    uint32_t pool = 0;
    if (vrt_is_on_card(attempt.memory)) {
        pool = pool_making_call(attempt.device);
        driver_pools_refresh();
    }
    if (result != CUDA_SUCCESS) {
        record_failure(attempt, result, pool);
        return (struct allocation){0};
    }
    allocation.record = (struct vrt_driver_alloc){
        0, attempt.device->id, stack_capture(), attempt.memory, attempt.size, address, pool, 0};
    allocation.is_segment = pool && !this_request.reports_segments;
    if (attempt.memory != VRT_MEMORY_VIRTUAL)
        (void)DRIVER(cuCtxGetCurrent, &allocation.context);
    return allocation;
}

/* A pool's growth is sampled when its segment has been recorded too. */
static void sample_if_direct(struct attempt attempt, const struct allocation *allocation)
{
    if (vrt_is_on_card(attempt.memory) && (!allocation->record.pool || allocation->awaits_mapping))
        sample_after_growth(attempt.device);
}

struct allocation allocation_record(struct attempt attempt, CUresult result, uint32_t likely_pool)
{
    struct allocation allocation = describe(attempt, result, 0);

    if (allocation.references) {
        allocation.awaits_mapping = attempt.memory == VRT_MEMORY_VIRTUAL && !allocation.record.pool;
        if (allocation.awaits_mapping)
            allocation.record.pool = likely_pool;
        recorder_lock();
        frees_settle();
        record_success(&allocation);
        recorder_unlock();
        sample_if_direct(attempt, &allocation);
    }
    return allocation;
}

void allocation_record_free(const struct allocation *allocation, uint32_t stack)
{
    const struct vrt_driver_alloc *alloc = &allocation->record;

    if (allocation->is_segment && alloc->address)
        pool_remove_segment(alloc->pool, alloc->address, alloc->size, stack);
    if (vrt_is_on_card(alloc->memory))
        sampler_count(alloc->device, -(int64_t)alloc->size);
    record_locked(
        &(struct vrt_record){VRT_DRIVER_FREE, .driver_free = {alloc->id, alloc->device, stack}});
}

void allocation_settle_pool(struct allocation *allocation, uint32_t pool)
{
    if (allocation->awaits_mapping && allocation->record.pool != pool) {
        allocation_record_free(allocation, 0);
        allocation->record.pool = pool;
        record_success(allocation);
    }
    allocation->awaits_mapping = false;
}

static struct target target_of(const struct allocation *kept)
{
    const struct vrt_driver_alloc *alloc = &kept->record;

    return (struct target){table_key_of(kept), alloc->size, (uint32_t)alloc->stack,
                           (uint16_t)alloc->device, (uint8_t)alloc->memory};
}

static void end_life(const struct allocation *kept, uint32_t stack)
{
    misuse_note_free(target_of(kept), stack);
    allocation_record_free(kept, stack);
}

static void abandon(const struct allocation *kept, uint32_t stack)
{
    if (!kept->record.pool && kept->record.memory != VRT_MEMORY_IMPORTED)
        misuse_record_abandoned(&kept->record);
    end_life(kept, stack);
}

static void keep(uint64_t key, struct allocation *allocation)
{
    struct allocation *kept = table_add(&allocations, key, sizeof *kept);

    if (kept && kept->references && kept->record.memory == VRT_MEMORY_IMPORTED &&
        allocation->record.memory == VRT_MEMORY_IMPORTED) {
        kept->references++;
    } else if (kept) {
        /* Its context is ending on another thread, which has yet to say so. */
        if (kept->references)
            abandon(kept, 0);
        record_success(allocation);
        *kept = *allocation;
    }
}

CUresult allocation_add(struct attempt attempt, CUresult result, uint64_t key)
{
    struct allocation allocation =
        describe(attempt, result, attempt.memory == VRT_MEMORY_ARRAY ? 0 : key);

    if (allocation.references && key) {
        recorder_lock();
        frees_settle();
        keep(key, &allocation);
        recorder_unlock();
        sample_if_direct(attempt, &allocation);
    }
    return result;
}

struct allocation allocation_at(uint64_t key)
{
    const struct allocation *kept = table_find(&allocations, key);

    return kept ? *kept : (struct allocation){0};
}

struct target allocation_holding(uint64_t key)
{
    for (const struct allocation *kept = NULL; (kept = table_next(&allocations, kept));) {
        if (target_holds(target_of(kept), key))
            return target_of(kept);
    }
    return (struct target){0};
}

void allocation_drop(uint64_t key, uint32_t stack)
{
    struct allocation *kept = table_find(&allocations, key);

    if (kept && --kept->references == 0) {
        end_life(kept, stack);
        table_remove(&allocations, kept);
    }
}

void allocation_restore(uint64_t key, struct allocation dropped)
{
    dropped.references = 1;
    keep(key, &dropped);
}

void allocations_end_context(CUcontext context)
{
    if (!context || !recorder_started())
        return;

    uint32_t stack = stack_capture();
    recorder_lock();
    frees_settle();
    for (struct allocation *kept = table_next(&allocations, NULL); kept;) {
        if (kept->context != context) {
            kept = table_next(&allocations, kept);
            continue;
        }
        abandon(kept, stack);
        kept = table_remove_and_next(&allocations, kept);
    }
    recorder_unlock();
}
