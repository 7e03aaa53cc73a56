#include "model/model.h"

#include "abi/cuda_driver_types.h"
#include "model/blocks.h"
#include "model/moment_tracker.h"
#include "model/pool.h"

/* The driver keeps a few pages of a card that it charges to no process. */
#define NOBODYS_BYTES (32 * MIB)
/* Less is the rounding of small allocations, and no reason to revise a peak. */
#define LEAST_LATE_GROWTH (4 * MIB)

static void add_device(struct model *model)
{
    struct device *device = memory_zeroed(1, sizeof *device);
    int64_t capacity = (int64_t)model->trace->tables.devices.items[model->devices.count].capacity;

    device->id = (uint32_t)model->devices.count;
    device->sums.capacity = capacity > 0 ? capacity : UNKNOWN;
    device->sums.unseen = device->sums.other_processes = UNKNOWN;
    device->sums.hides_direct = model->trace->lacks & TRACE_LACKS_DRIVER;
    device->sums.hides_requests = model->trace->lacks & TRACE_LACKS_REQUESTS;
    device->sums.hides_reserved = model->trace->lacks & TRACE_LACKS_RESERVED;
    for (int peak = 0; peak < PEAKS; peak++)
        device->peaks[peak] = moment_tracker_create(device);
    array_push(&model->devices, device);
}

static void add_pool(struct model *model)
{
    const struct vrt_pool *definition = &model->trace->tables.pools.items[model->pools.count];
    struct pool *pool = memory_zeroed(1, sizeof *pool);

    pool->id = (uint32_t)model->pools.count;
    pool->kind = (uint32_t)definition->kind;
    pool->flags = (uint32_t)definition->flags;
    pool->device = model->devices.items[pool->flags & VRT_POOL_ON_HOST ? 0 : definition->device];
    pool->limit = UNKNOWN;
    if (pool->flags & VRT_POOL_HIDES_PENDING_FREES)
        *(pool->flags & VRT_POOL_HIDES_SEGMENTS
              ? &pool->device->sums.hidden_pool_hides_pending_frees
              : &pool->device->sums.hides_pending_frees) = true;
    array_push(&pool->device->pools, pool);
    array_push(&model->pools, pool);
}

/* The tables of a growing trace grow too. */
static void follow_tables(struct model *model)
{
    while (model->devices.count < model->trace->tables.devices.count)
        add_device(model);
    while (model->pools.count < model->trace->tables.pools.count)
        add_pool(model);
}

struct model *model_create(const struct trace *trace)
{
    struct model *model = memory_zeroed(1, sizeof *model);

    model->trace = trace;
    array_extend(&model->pools, 1);
    add_device(model);
    follow_tables(model);
    return model;
}

static void destroy_device(struct device *device)
{
    for (size_t left = device->trackers.count; left > 0; left--)
        moment_tracker_destroy(device->trackers.items[left - 1]);
    array_for_each (pool, &device->pools) {
        pool_clear(*pool);
        map_free(&(*pool)->released_private_pools);
        free(*pool);
    }
    array_free(&device->blocks);
    array_free(&device->empty_slots);
    array_free(&device->kept_blocks);
    array_free(&device->pools);
    array_free(&device->neighbours);
    array_free(&device->trackers);
    free(device);
}

void model_destroy(struct model *model)
{
    if (!model)
        return;
    array_for_each (device, &model->devices)
        destroy_device(*device);
    array_free(&model->devices);
    array_free(&model->pools);
    map_free(&model->driver_blocks);
    free(model);
}

static void forget_live_state(struct model *model)
{
    array_for_each (entry, &model->devices) {
        struct device *device = *entry;

        array_for_each (block, &device->blocks) {
            if (!block->is_gone)
                device_drop_block(device, block, model->event_number + 1);
        }
        array_for_each (pool, &device->pools)
            pool_clear(*pool);
        device->sums.pools = (struct pool_sums){0};
        device->sums.direct = device->sums.managed = device->sums.imported = 0;
        device->reserved_peak_awaits_block = false;
    }
    map_free(&model->driver_blocks);
}

static void raise_peaks(struct counters *counters, const struct pool_sums *sums)
{
    counters->peak_requested =
        larger(counters->peak_requested, sums->requested + sums->pending_requested);
    counters->peak_allocated = larger(counters->peak_allocated, sums->allocated);
    counters->peak_reserved = larger(counters->peak_reserved, sums->reserved);
}

static void move_peaks(struct model *model, struct device *device)
{
    const struct device_sums *sums = &device->sums;
    struct moment_tracker **peaks = device->peaks;
    /* A pool grows for the sake of a block, so its peak is shown with that block in place. */
    bool completes_growth = device->reserved_peak_awaits_block && model->allocated;

    if (sums->pools.allocated > peaks[PEAK_ALLOCATED]->sums.pools.allocated)
        moment_tracker_move(peaks[PEAK_ALLOCATED], model);
    if (sums->pools.reserved + completes_growth > peaks[PEAK_RESERVED]->sums.pools.reserved) {
        moment_tracker_move(peaks[PEAK_RESERVED], model);
        device->reserved_peak_awaits_block = !model->allocated && !model->restating;
    } else if (completes_growth) {
        device->reserved_peak_awaits_block = false;
    }
    /* The footprint can stay at its peak for long, and its busiest moment says the most. */
    const struct device_sums *fullest = &peaks[PEAK_FOOTPRINT]->sums;
    if (device_footprint(sums) + (device_live(sums) > device_live(fullest)) >
        device_footprint(fullest)) {
        moment_tracker_move(peaks[PEAK_FOOTPRINT], model);
        device->peak_footprint = larger(device->peak_footprint, device_footprint(sums));
    }
    device->peak_live = larger(device->peak_live, device_live(sums));
}

static inline void follow_peaks(struct model *model, struct device *device)
{
    raise_peaks(&device->pooled, &device->sums.pools);
    if (!model->skips_peaks)
        move_peaks(model, device);
}

void device_set_use(struct device *device, enum pool_use use)
{
    device->sums.use = (uint8_t)use;
    array_for_each (tracker, &device->trackers)
        (*tracker)->sums.use = (uint8_t)use;
}

static void follow_use(const struct pool *pool)
{
    struct device *device = pool->device;

    if (pool->sums.allocated || device->pooled.peak_allocated)
        device_set_use(device, USE_SHOWN);
    else if (pool->sums.reserved && pool_shows_only_growth(pool))
        device_set_use(device, USE_HIDDEN);
}

static void follow_direct_peaks(struct device *device)
{
    int64_t direct = device->sums.direct;

    raise_peaks(&device->direct,
                &(struct pool_sums){.requested = direct, .allocated = direct, .reserved = direct});
    device->peak_managed = larger(device->peak_managed, device->sums.managed);
}

/* A state counts only once it is whole: on the way there, pending blocks pass for live ones. */
static void finish_restating(struct model *model)
{
    model->stack = 0;
    model->allocated = NULL;
    array_for_each (device, &model->devices) {
        array_for_each (pool, &(*device)->pools)
            raise_peaks(&(*pool)->counters, &(*pool)->sums);
        follow_direct_peaks(*device);
        follow_peaks(model, *device);
    }
    model->restating = false;
}

void model_finish(struct model *model)
{
    if (model->restating)
        finish_restating(model);
}

/* NVML lists neither graphics nor other containers' processes, so its sum of the others can fall
 * far short. Whatever is neither free nor ours is theirs. */
static int64_t held_by_others(const struct device_sums *sums, const struct vrt_sample *sample)
{
    int64_t listed = (int64_t)(sample->maybe_others - 1);
    int64_t rest = figure_less(sums->capacity,
                               figure_sum((int64_t)sample->free, (int64_t)(sample->maybe_own - 1)));
    bool list_is_whole = is_known(listed) && figure_less(rest, listed) < NOBODYS_BYTES &&
                         (!is_known(rest) || listed <= rest);
    int64_t others = list_is_whole ? listed : rest;

    return is_known(others) ? smaller(others, sums->unseen) : UNKNOWN;
}

static bool tells_more(const struct device_sums *now, const struct device_sums *then)
{
    int64_t growth = now->unseen - then->unseen;

    if (is_known(now->other_processes) && is_known(then->other_processes))
        growth -= now->other_processes - then->other_processes;
    else if (is_known(now->other_processes) && growth == 0)
        return true;
    return growth >= LEAST_LATE_GROWTH;
}

/* Kernels are loaded after the allocations that they work on, and a sample can come late. So until
 * the footprint changes, a peak takes on what the process turns out to have held besides. */
static void update_peaks_in_progress(struct device *device)
{
    const struct device_sums *now = &device->sums;

    for (int peak = 0; peak < PEAKS; peak++) {
        struct device_sums *then = &device->peaks[peak]->sums;

        if (tells_more(now, then) && device_footprint(then) == device_footprint(now)) {
            then->unseen = now->unseen;
            then->other_processes = now->other_processes;
        }
    }
}

static struct device *apply_sample(struct model *model, const struct vrt_sample *sample)
{
    struct device *device = model->devices.items[sample->device];
    struct device_sums *sums = &device->sums;
    int64_t tracked = sums->direct;

    /* The driver already counts a segment that the pool has yet to announce. */
    array_for_each (pool, &device->pools)
        tracked += larger((*pool)->backing, (*pool)->sums.reserved - (*pool)->sums.unmapped);
    if (sample->capacity)
        sums->capacity = (int64_t)sample->capacity;
    sums->usable = (int64_t)sample->free + tracked;
    sums->unseen = figure_less(sums->capacity, sums->usable);
    sums->other_processes = held_by_others(sums, sample);
    update_peaks_in_progress(device);
    device->neighbours.count = 0;
    return device;
}

static void raise_counters(struct counters *counters, const struct vrt_counters *record)
{
    counters->peak_requested = larger(counters->peak_requested, (int64_t)record->peak_requested);
    counters->peak_allocated = larger(counters->peak_allocated, (int64_t)record->peak_allocated);
    counters->peak_reserved = larger(counters->peak_reserved, (int64_t)record->peak_reserved);
}

/* They make up for what happened in a gap. */
static struct device *apply_counters(struct model *model, const struct vrt_counters *record)
{
    struct pool *pool = model->pools.items[record->pool];
    struct device *device = pool ? pool->device : model->devices.items[record->device];
    struct counters *counters = pool ? &pool->counters : &device->direct;
    int64_t missed = larger((int64_t)record->allocations - counters->allocations, 0);

    counters->allocations += missed;
    raise_counters(counters, record);
    if (pool) {
        device->pooled.allocations += missed;
        raise_counters(&device->pooled, record);
    }
    device->peak_footprint =
        larger(device->peak_footprint,
               larger((int64_t)record->peak_reserved, (int64_t)record->peak_footprint));
    return device;
}

static void apply_setting(const struct model *model, struct pool *pool,
                          const struct vrt_pool_setting *setting)
{
    const char *key = tables_string(&model->trace->tables, setting->key);

    if (strcmp(key, "allocator_settings") == 0) {
        pool->settings = (uint32_t)setting->value;
    } else if (strcmp(key, "limit") == 0) {
        int64_t limit = strtoll(tables_string(&model->trace->tables, setting->value), NULL, 10);

        pool->limit = limit > 0 ? limit : UNKNOWN;
    }
}

static void apply_totals(struct model *model, struct pool *pool, const struct vrt_record *event)
{
    bool agree = pool_apply_totals(pool, &event->pool_totals);

    /* A checkpoint's totals may be older than its blocks. */
    if (!model->restating && !(pool->flags & VRT_POOL_HIDES_SEGMENTS)) {
        model->totals_checked++;
        model->totals_off += !agree;
    }
}

/* For the kinds that start with an address, a pool and a stack. */
static void apply_to_memory(struct model *model, struct pool *pool, const struct vrt_record *event)
{
    model->stack = event->block_free.stack;
    if (event->kind == VRT_BLOCK_ALLOC) {
        block_allocate(model, pool, event);
    } else if (vrt_is_block_kind(event->kind)) {
        block_free(model, pool, event);
    } else if (event->kind == VRT_SEGMENT_REMOVE) {
        model->contradictions += !pool_remove_segment(pool, &event->segment, model->event_number);
    } else {
        model->contradictions += !pool_add_segment(pool, &event->segment, model->event_number);
        pool->retries += pool->failing;
        pool->failing = false;
    }
}

/* A block that took room in a segment leaves the reserved bytes as they were. */
static inline void follow_allocation(struct model *model, struct pool *pool)
{
    struct device *device = pool->device;

    raise_peaks(&pool->counters, &pool->sums);
    raise_peaks(&device->pooled, &device->sums.pools);
    if (!model->skips_peaks &&
        (device->reserved_peak_awaits_block ||
         device->sums.pools.allocated > device->peaks[PEAK_ALLOCATED]->sums.pools.allocated ||
         device_live(&device->sums) > device_live(&device->peaks[PEAK_FOOTPRINT]->sums)))
        move_peaks(model, device);
}

static struct device *apply_to_pool(struct model *model, const struct vrt_record *event)
{
    bool has_address = event->kind <= VRT_SEGMENT_REMOVE;
    struct pool *pool = model->pools.items[event->fields[has_address]];

    if (!pool) {
        model->contradictions++;
        return NULL;
    }
    if (has_address) {
        apply_to_memory(model, pool, event);
    } else if (event->kind == VRT_POOL_TOTALS) {
        apply_totals(model, pool, event);
    } else if (event->kind == VRT_POOL_SETTING) {
        apply_setting(model, pool, &event->pool_setting);
    } else if (event->kind == VRT_PRIVATE_POOL_RELEASE) {
        pool_release_private(pool, event->private_pool_release.private_pool, model->event_number);
    } else if (event->kind == VRT_POOL_OOM) {
        model->stack = event->pool_oom.stack;
        pool->failing = false;
    }
    if (pool->lost_backing)
        pool_settle_unmapped(pool);
    if (pool->device->sums.use != USE_SHOWN)
        follow_use(pool);
    if (model->restating || (model->freed && !model->allocated))
        return pool->device;
    if (model->allocated && model->allocated->span && !model->freed) {
        follow_allocation(model, pool);
    } else {
        raise_peaks(&pool->counters, &pool->sums);
        follow_peaks(model, pool->device);
    }
    return pool->device;
}

static struct device *apply_failure(struct model *model, const struct vrt_driver_failure *failure)
{
    struct pool *pool = model->pools.items[failure->pool];

    model->stack = failure->stack;
    /* Any other refusal answers a probe, such as for a kind of handle. */
    if (pool && failure->result == CUDA_ERROR_OUT_OF_MEMORY)
        pool->failing = true;
    return model->devices.items[vrt_is_on_host(failure->memory) ? 0 : failure->device];
}

static struct device *apply_to_driver(struct model *model, const struct vrt_record *event)
{
    struct device *device = NULL;

    switch (event->kind) {
    case VRT_DRIVER_ALLOC:
        model->stack = event->driver_alloc.stack;
        device = driver_block_allocate(model, event);
        /* Backing that is mapped again raises the footprint, with no event of its pool's. */
        if (device && !model->restating) {
            follow_direct_peaks(device);
            follow_peaks(model, device);
        }
        return device;
    case VRT_DRIVER_FREE:
        model->stack = event->driver_free.stack;
        return driver_block_free(model, event);
    case VRT_DRIVER_FAILURE:
        return apply_failure(model, &event->driver_failure);
    case VRT_SAMPLE:
        return apply_sample(model, &event->sample);
    case VRT_NEIGHBOUR:
        device = model->devices.items[event->neighbour.device];
        array_push(&device->neighbours, event->neighbour);
        return device;
    case VRT_COUNTERS:
        return apply_counters(model, &event->counters);
    case VRT_OCCURRENCES:
        model->serial = event->occurrences.kind ? model->serial : event->occurrences.count;
        return NULL;
    case VRT_GAP:
        model->after_gap = true;
        return NULL;
    default:
        return NULL;
    }
}

static void change_mode(struct model *model, bool restated)
{
    if (!restated) {
        finish_restating(model);
        return;
    }
    if (model->after_gap)
        forget_live_state(model);
    model->after_gap = false;
    model->restating = true;
}

struct device *model_apply(struct model *model, const struct vrt_record *event, bool restated)
{
    if (model->trace->growing)
        follow_tables(model);
    if (restated != model->restating)
        change_mode(model, restated);
    model->event_number++;
    model->allocated = model->freed = model->dropped = NULL;
    /* Threads' clocks cross by a little, and restated events keep their old times. */
    if (event->time > model->time)
        model->time = event->time;
    if (event->kind == VRT_LAUNCHES)
        return NULL;
    if (event->kind >= VRT_BLOCK_ALLOC && event->kind <= VRT_PRIVATE_POOL_RELEASE)
        return apply_to_pool(model, event);
    return apply_to_driver(model, event);
}
