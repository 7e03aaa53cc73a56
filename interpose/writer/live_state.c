#include "writer/live_state.h"

#include "abi/cuda_driver_types.h"
#include "support/hash.h"
#include "support/memory.h"
#include "support/process.h"
#include "support/table.h"
#include "writer/occurrences.h"

/* There can be hundreds of thousands of blocks, so they are not kept as whole records. */
struct block {
    uint64_t time;
    uint64_t serial;
    uint64_t requested;
    uint64_t rounding;
    uint32_t stack;
    uint32_t thread;
    uint32_t stream;
    uint32_t layer;
    uint32_t shape;
    bool pending;
};

struct gauge {
    uint64_t now;
    uint64_t peak;
    uint64_t peak_chunk;
};

/* A pool's figures, or those of one device's direct allocations. */
struct tally {
    uint64_t allocations;
    struct gauge requested;
    struct gauge allocated;
    struct gauge reserved;
    struct gauge footprint; /* Of a device: its pools' reserved bytes as well. */
    uint32_t device;        /* 0 for a pool of host memory. */
    bool has_segments;
    bool is_pytorchs;
};

struct sample {
    struct vrt_record record;
    uint64_t held; /* What the records accounted for on the device when it was taken. */
};

static PER_PROCESS struct {
    struct table driver_allocations; /* Records, by id. */
    struct table segments;           /* Records, by place. */
    struct table blocks;             /* By place. */
    struct table latest;             /* Records that hold until replaced, by what they describe. */
    struct table samples;            /* By device. */
    struct table tallies;
    struct tally spare_tally; /* Stands in when memory has run out. */
    uint64_t chunk_serial;
    bool set_peak;
    struct live_oom latest_oom;
} live;

/* Device addresses have at most 48 bits. */
#define POOL_SHIFT 48
#define DIRECT_TALLY ((uint64_t)1 << 32)

static uint64_t place_of(uint64_t pool, uint64_t address)
{
    return address ^ pool << POOL_SHIFT;
}

static struct tally *tally_for(uint64_t key)
{
    struct tally *tally = table_find(&live.tallies, key);

    if (!tally)
        tally = table_add(&live.tallies, key, sizeof *tally);
    return tally ? tally : &live.spare_tally;
}

static void raise_gauge(struct gauge *gauge, uint64_t bytes)
{
    gauge->now += bytes;
    if (gauge->now > gauge->peak) {
        gauge->peak = gauge->now;
        gauge->peak_chunk = live.chunk_serial;
        live.set_peak = true;
    }
}

static void keep(struct table *table, uint64_t key, const struct vrt_record *event)
{
    struct vrt_record *kept = table_add(table, key, sizeof *kept);

    if (kept)
        *kept = *event;
}

static void add_block(const struct vrt_record *event)
{
    const struct vrt_block_alloc *alloc = &event->block_alloc;
    struct block *block =
        table_add(&live.blocks, place_of(alloc->pool, alloc->address), sizeof *block);
    struct tally *tally = tally_for(alloc->pool);
    uint64_t serial = occurrences_add_allocation(alloc->stack);

    if (block) {
        *block = (struct block){event->time,
                                serial,
                                alloc->requested,
                                alloc->rounding,
                                (uint32_t)alloc->stack,
                                event->thread,
                                (uint32_t)alloc->stream,
                                (uint32_t)alloc->layer,
                                (uint32_t)alloc->shape,
                                false};
    }
    tally->allocations++;
    raise_gauge(&tally->requested, alloc->requested);
    raise_gauge(&tally->allocated, alloc->requested + alloc->rounding);
}

static void free_block(const struct vrt_record *event)
{
    const struct vrt_block_free *freed = &event->block_free;
    struct block *block = table_find(&live.blocks, place_of(freed->pool, freed->address));

    if (!block)
        return;

    struct tally *tally = tally_for(freed->pool);
    if (!block->pending)
        tally->allocated.now -= block->requested + block->rounding;
    if (event->kind == VRT_BLOCK_FREE_REQUESTED) {
        block->pending = true;
        return;
    }
    tally->requested.now -= block->requested;
    table_remove(&live.blocks, block);
}

static void keep_segment(const struct vrt_record *original, uint64_t start, uint64_t end)
{
    struct vrt_record part = *original;

    part.segment.address = start;
    part.segment.size = end - start;
    if (start < end)
        keep(&live.segments, place_of(part.segment.pool, start), &part);
}

static void add_segment(const struct vrt_record *event)
{
    struct tally *tally = tally_for(event->segment.pool);

    tally->has_segments = true;
    raise_gauge(&tally->reserved, event->segment.size);
    keep(&live.segments, place_of(event->segment.pool, event->segment.address), event);
}

static struct vrt_record *find_overlap(const struct vrt_segment *range)
{
    struct vrt_record *kept = table_find(&live.segments, place_of(range->pool, range->address));

    if (kept)
        return kept;
    while ((kept = table_next(&live.segments, kept))) {
        const struct vrt_segment *segment = &kept->segment;

        if (segment->pool == range->pool && segment->address < range->address + range->size &&
            range->address < segment->address + segment->size)
            break;
    }
    return kept;
}

/* Part of an expandable segment can span several additions, or lie inside one. */
static void remove_segment(const struct vrt_segment *range)
{
    uint64_t range_end = range->address + range->size;
    struct vrt_record *kept;

    tally_for(range->pool)->reserved.now -= range->size;
    while (range->size && (kept = find_overlap(range))) {
        struct vrt_record whole = *kept;
        uint64_t end = whole.segment.address + whole.segment.size;

        table_remove(&live.segments, kept);
        keep_segment(&whole, whole.segment.address, range->address);
        keep_segment(&whole, range_end, end);
        if (whole.segment.address <= range->address && end >= range_end)
            break;
    }
}

static struct tally *direct_tally(const struct vrt_driver_alloc *alloc)
{
    bool is_direct = !alloc->pool && vrt_is_on_card(alloc->memory);
    struct tally *tally = is_direct ? tally_for(DIRECT_TALLY | alloc->device) : NULL;

    if (tally)
        tally->device = (uint32_t)alloc->device;
    return tally;
}

static void add_driver_allocation(const struct vrt_record *event)
{
    struct tally *tally = direct_tally(&event->driver_alloc);
    struct vrt_record numbered = *event;

    if (!event->driver_alloc.pool)
        numbered.driver_alloc.serial = occurrences_add_allocation(event->driver_alloc.stack);
    keep(&live.driver_allocations, event->driver_alloc.id, &numbered);
    if (tally) {
        tally->allocations++;
        raise_gauge(&tally->allocated, event->driver_alloc.size);
        tally->requested = tally->reserved = tally->allocated;
    }
}

static void free_driver_allocation(uint64_t id)
{
    struct vrt_record *kept = table_find(&live.driver_allocations, id);

    if (!kept)
        return;

    struct tally *tally = direct_tally(&kept->driver_alloc);
    if (tally)
        tally->reserved.now = tally->allocated.now -= kept->driver_alloc.size;
    table_remove(&live.driver_allocations, kept);
}

/* The first `subject_fields` fields say what the record is about. */
static uint64_t subject_of(uint32_t kind, const struct vrt_record *event, size_t subject_fields)
{
    return hash_key(event->fields, subject_fields * sizeof event->fields[0], (uint64_t)2 * kind);
}

static void keep_latest(const struct vrt_record *event, size_t subject_fields)
{
    keep(&live.latest, subject_of(event->kind, event, subject_fields), event);
}

static void end_range(const struct vrt_record *event)
{
    void *begin = table_find(&live.latest, subject_of(VRT_RANGE_BEGIN, event, 1));

    if (begin)
        table_remove(&live.latest, begin);
}

static void apply_totals(const struct vrt_record *event)
{
    struct tally *tally = tally_for(event->pool_totals.pool);

    if (!tally->has_segments)
        raise_gauge(&tally->reserved, event->pool_totals.reserved - tally->reserved.now);
}

static uint64_t held_on(uint64_t device)
{
    uint64_t held = 0;

    for (const struct tally *tally = NULL; (tally = table_next(&live.tallies, tally));)
        held += tally->device == device ? tally->reserved.now : 0;
    return held;
}

static void follow_footprint(uint64_t device)
{
    if (!device)
        return;

    uint64_t held = held_on(device);
    struct tally *tally = tally_for(DIRECT_TALLY | device);
    tally->device = (uint32_t)device;
    raise_gauge(&tally->footprint, held - tally->footprint.now);
}

static void add_oom(const struct vrt_record *event, uint64_t stack, uint64_t device,
                    struct event_summary *summary)
{
    live.latest_oom = (struct live_oom){event->time, stack};
    summary->has_oom = true;
    summary->has_new_oom |= occurrences_add_oom(stack, device);
}

/* A pool's failed call is no OOM: the pool may retry, and says so itself if it gives up. */
static void add_failure(const struct vrt_record *event, struct event_summary *summary)
{
    const struct vrt_driver_failure *failure = &event->driver_failure;

    if (!failure->pool && failure->result == CUDA_ERROR_OUT_OF_MEMORY)
        add_oom(event, failure->stack, vrt_is_on_host(failure->memory) ? 0 : failure->device,
                summary);
}

static void keep_sample(const struct vrt_record *event)
{
    struct sample *sample = table_add(&live.samples, event->sample.device, sizeof *sample);

    if (sample)
        *sample = (struct sample){*event, held_on(event->sample.device)};
}

void live_state_place_pool(uint32_t pool, uint32_t device, enum vrt_pool_kind kind)
{
    tally_for(pool)->is_pytorchs = kind == VRT_POOL_PYTORCH;
    tally_for(pool)->device = device;
}

void live_state_apply(const struct vrt_record *event, uint64_t chunk_serial,
                      struct event_summary *summary)
{
    live.chunk_serial = chunk_serial;
    live.set_peak = false;
    switch (event->kind) {
    case VRT_BLOCK_ALLOC:
        add_block(event);
        break;
    case VRT_BLOCK_FREE:
    case VRT_BLOCK_FREE_REQUESTED:
    case VRT_BLOCK_FREE_COMPLETED:
        free_block(event);
        break;
    case VRT_SEGMENT_ADD:
        add_segment(event);
        follow_footprint(tally_for(event->segment.pool)->device);
        break;
    case VRT_SEGMENT_REMOVE:
        remove_segment(&event->segment);
        break;
    case VRT_DRIVER_ALLOC:
        add_driver_allocation(event);
        follow_footprint(event->driver_alloc.device);
        break;
    case VRT_DRIVER_FREE:
        free_driver_allocation(event->driver_free.id);
        break;
    case VRT_POOL_TOTALS:
        apply_totals(event);
        follow_footprint(tally_for(event->pool_totals.pool)->device);
        break;
    case VRT_POOL_OOM:
        add_oom(event, event->pool_oom.stack, tally_for(event->pool_oom.pool)->device, summary);
        break;
    case VRT_DRIVER_FAILURE:
        add_failure(event, summary);
        break;
    case VRT_STEP:
        occurrences_add_step();
        break;
    case VRT_POOL_SETTING:
    case VRT_PRIVATE_POOL_RELEASE:
    case VRT_READBACK:
        keep_latest(event, 2);
        break;
    case VRT_BAD_FREE:
        keep_latest(event, VRT_BAD_FREE_SUBJECT_FIELDS);
        break;
    case VRT_ABANDONED:
        keep_latest(event, VRT_ABANDONED_SUBJECT_FIELDS);
        break;
    case VRT_SAMPLE:
        keep_sample(event);
        break;
    case VRT_RANGE_BEGIN:
    case VRT_NOTE:
        keep_latest(event, 1);
        break;
    case VRT_RANGE_END:
        end_range(event);
        break;
    default:
        break;
    }
    summary->has_peak |= live.set_peak;
}

struct restatement {
    void (*emit)(const struct vrt_record *record, void *context);
    void *context;
};

static void restate_records(const struct restatement *to, const struct table *table)
{
    for (const struct vrt_record *kept = NULL; (kept = table_next(table, kept));)
        to->emit(kept, to->context);
}

/* Shell's sort, because qsort calls malloc. */
static void sort_by_time(const struct vrt_record **records, size_t count)
{
    for (size_t gap = count / 2; gap; gap = gap == 2 ? 1 : gap * 5 / 11) {
        for (size_t i = gap; i < count; i++) {
            const struct vrt_record *moved = records[i];
            size_t place = i;

            for (; place >= gap && records[place - gap]->time > moved->time; place -= gap)
                records[place] = records[place - gap];
            records[place] = moved;
        }
    }
}

/* Oldest first, because PyTorch prefers the older of two segments that fit equally well. */
static void restate_segments(const struct restatement *to)
{
    const struct vrt_record **sorted = memory_zeroed(live.segments.count + 1, sizeof(void *));
    size_t count = 0;

    if (!sorted) {
        restate_records(to, &live.segments);
        return;
    }
    for (const struct vrt_record *kept = NULL; (kept = table_next(&live.segments, kept));)
        sorted[count++] = kept;
    sort_by_time(sorted, count);
    for (size_t i = 0; i < count; i++)
        to->emit(sorted[i], to->context);
    memory_free(sorted);
}

static void restate_blocks(const struct restatement *to)
{
    for (const struct block *block = NULL; (block = table_next(&live.blocks, block));) {
        uint64_t pool = table_key_of(block) >> POOL_SHIFT;
        uint64_t address = place_of(pool, table_key_of(block));

        to->emit(&(struct vrt_record){VRT_BLOCK_ALLOC, block->thread, block->time,
                                      .block_alloc = {address, pool, block->stack, block->requested,
                                                      block->rounding, block->stream, block->serial,
                                                      block->layer, block->shape}},
                 to->context);
        if (block->pending) {
            to->emit(&(struct vrt_record){VRT_BLOCK_FREE_REQUESTED, block->thread, block->time,
                                          .block_free = {address, pool, 0}},
                     to->context);
        }
    }
}

static void restate_totals(const struct restatement *to)
{
    for (const struct tally *tally = NULL; (tally = table_next(&live.tallies, tally));) {
        uint64_t pool = table_key_of(tally);

        if (!(pool & DIRECT_TALLY)) {
            to->emit(
                &(struct vrt_record){VRT_POOL_TOTALS, .pool_totals = {pool, tally->allocated.now,
                                                                      tally->reserved.now}},
                to->context);
        }
    }
}

static uint64_t at_least_zero(int64_t bytes)
{
    return bytes > 0 ? (uint64_t)bytes : 0;
}

/* A reader takes a sample to describe the records before it, so it is brought up to date. */
static void restate_samples(const struct restatement *to)
{
    for (const struct sample *kept = NULL; (kept = table_next(&live.samples, kept));) {
        struct vrt_record record = kept->record;
        struct vrt_sample *sample = &record.sample;
        int64_t growth = (int64_t)(held_on(sample->device) - kept->held);

        sample->free = at_least_zero((int64_t)sample->free - growth);
        if (sample->maybe_own)
            sample->maybe_own = vrt_maybe(at_least_zero((int64_t)sample->maybe_own - 1 + growth));
        to->emit(&record, to->context);
    }
}

static void restate_counters(const struct restatement *to)
{
    for (const struct tally *tally = NULL; (tally = table_next(&live.tallies, tally));) {
        uint64_t key = table_key_of(tally);
        bool is_direct = key & DIRECT_TALLY;

        to->emit(&(struct vrt_record){VRT_COUNTERS,
                                      .counters = {is_direct ? (uint32_t)key : 0,
                                                   is_direct ? 0 : key, tally->allocations,
                                                   tally->requested.peak, tally->allocated.peak,
                                                   tally->reserved.peak, tally->footprint.peak}},
                 to->context);
    }
}

void live_state_restate(void (*emit)(const struct vrt_record *record, void *context), void *context)
{
    const struct restatement to = {emit, context};

    restate_records(&to, &live.driver_allocations);
    restate_segments(&to);
    restate_blocks(&to);
    restate_totals(&to);
    restate_samples(&to);
    restate_records(&to, &live.latest);
    restate_counters(&to);
    occurrences_restate(emit, context);
}

bool live_state_has_block(uint32_t pool, uint64_t address)
{
    return table_find(&live.blocks, place_of(pool, address));
}

void live_state_each_block(void (*see)(const struct live_block *block, void *context),
                           void *context)
{
    for (const struct block *block = NULL; (block = table_next(&live.blocks, block));) {
        const uint32_t pool = (uint32_t)(table_key_of(block) >> POOL_SHIFT);
        const struct tally *tally = tally_for(pool);

        if (!block->pending) {
            see(&(struct live_block){place_of(pool, table_key_of(block)),
                                     block->requested + block->rounding, block->requested,
                                     block->serial, pool, tally->device, block->stack, block->layer,
                                     tally->is_pytorchs},
                context);
        }
    }
    for (const struct vrt_record *kept = NULL;
         (kept = table_next(&live.driver_allocations, kept));) {
        const struct vrt_driver_alloc *alloc = &kept->driver_alloc;
        const bool is_on_host = vrt_is_on_host(alloc->memory);

        if (!alloc->pool) {
            see(&(struct live_block){alloc->address, alloc->size, alloc->size, alloc->serial,
                                     .device = is_on_host ? 0 : (uint32_t)alloc->device,
                                     .stack = (uint32_t)alloc->stack},
                context);
        }
    }
}

struct live_oom live_state_latest_oom(void)
{
    return live.latest_oom;
}

uint64_t live_state_allocated(uint32_t pool)
{
    return tally_for(pool)->allocated.now;
}

bool live_state_has_peak_in(uint64_t first_serial, uint64_t last_serial)
{
    for (const struct tally *tally = NULL; (tally = table_next(&live.tallies, tally));) {
        const struct gauge *gauges[] = {&tally->requested, &tally->allocated, &tally->reserved,
                                        &tally->footprint};

        for (size_t i = 0; i < COUNT_OF(gauges); i++) {
            if (gauges[i]->peak_chunk >= first_serial && gauges[i]->peak_chunk <= last_serial)
                return true;
        }
    }
    return false;
}
