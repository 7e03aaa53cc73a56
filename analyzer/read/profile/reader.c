/* The profiler records only while it is on, and only on the threads that it follows. But each of
 * its events has the pool's totals, so what they leave unexplained becomes blocks without a site:
 * the old ones, which were there at the start, and one that stands for whatever was missed since.
 * A first walk over the rows finds the old blocks, and defines the stacks. */
#include "read/profile/reader.h"

#include "read/profile/calls.h"
#include "read/pytorch_sizes.h"
#include "util/figure.h"

#define BATCH_RECORDS 1024
#define MOST_RECORDS_A_ROW 8
/* The blocks that we make up lie above every real address. */
#define MISSED_ADDRESS ((uint64_t)1 << 62)

struct old_block {
    int64_t size;
    uint32_t device;
};

struct pool_state {
    struct map live;           /* The size at each address. */
    int64_t seen, old, missed; /* Together, the allocated bytes. */
    int64_t reserved;
    bool has_begun;
};

struct profile_reader {
    struct profile profile;
    uint32_t pools[MOST_PROFILE_DEVICES];
    int64_t first_reserved[MOST_PROFILE_DEVICES];
    ARRAY(struct old_block) old_blocks;
    int64_t start_time;
    bool is_first_walk, has_missed;

    struct walk {
        struct pool_state pools[MOST_PROFILE_DEVICES];
        struct calls calls;
        size_t restated, retired; /* Counts of old blocks. */
        struct vrt_record stamp;  /* The time and thread of the row in hand. */
    } walk;
    struct vrt_record records[BATCH_RECORDS];
    size_t count;
};

bool profile_is_within_limits(const struct profile *profile, struct error *error)
{
    return profile->changes.count + profile->spans.count <= MOST_PROFILE_EVENTS ||
           error_set(error, "has over 50 million events, which is the limit: profile fewer steps");
}

static struct vrt_record *emit(struct profile_reader *reader, enum vrt_kind kind)
{
    struct vrt_record *record = &reader->records[reader->count++];

    *record = reader->walk.stamp;
    record->kind = kind;
    return record;
}

static void emit_block(struct profile_reader *reader, uint32_t device, uint64_t address,
                       int64_t bytes, uint32_t stack)
{
    if (bytes > 0)
        emit(reader, VRT_BLOCK_ALLOC)->block_alloc = (struct vrt_block_alloc){
            .address = address, reader->pools[device], stack, (uint64_t)bytes};
    else if (bytes < 0)
        emit(reader, VRT_BLOCK_FREE)->block_free =
            (struct vrt_block_free){address, reader->pools[device], stack};
}

static void emit_reserved(struct profile_reader *reader, uint32_t device, int64_t reserved)
{
    if (reserved != reader->walk.pools[device].reserved)
        emit(reader, VRT_POOL_TOTALS)->pool_totals =
            (struct vrt_pool_totals){reader->pools[device], 0, (uint64_t)reserved};
    reader->walk.pools[device].reserved = reserved;
}

static uint64_t old_address(size_t index)
{
    return MISSED_ADDRESS + 1 + index;
}

static void resize_missed(struct profile_reader *reader, uint32_t device, int64_t change)
{
    struct pool_state *pool = &reader->walk.pools[device];

    if (!change)
        return;
    emit_block(reader, device, MISSED_ADDRESS, -pool->missed, 0);
    emit_block(reader, device, MISSED_ADDRESS, pool->missed += change, 0);
    reader->has_missed = true;
}

/* Frees so many bytes that were not seen to be allocated. */
static void free_unseen(struct profile_reader *reader, uint32_t device, int64_t bytes,
                        uint32_t stack)
{
    struct pool_state *pool = &reader->walk.pools[device];
    const int64_t missed = smaller(larger(bytes, 0), pool->missed);
    const int64_t old = smaller(bytes - missed, pool->old);

    resize_missed(reader, device, -missed);
    if (old <= 0)
        return;
    if (reader->is_first_walk)
        array_push(&reader->old_blocks, (struct old_block){old, device});
    emit_block(reader, device, old_address(reader->walk.retired++), -old, stack);
    pool->old -= old;
}

static void begin_pool(struct profile_reader *reader, uint32_t device, const int64_t *change)
{
    struct tables *tables = reader->profile.tables;
    struct pool_state *pool = &reader->walk.pools[device];

    pool->has_begun = true;
    pool->old = larger(change[CHANGE_ALLOCATED] -
                           (is_known(change[CHANGE_ADDRESS]) ? change[CHANGE_BYTES] : 0),
                       0);
    if (!reader->is_first_walk)
        return;

    const struct vrt_device card = {.ordinal = device,
                                    .name = reader->profile.cards[device].name,
                                    .capacity = (uint64_t)reader->profile.cards[device].capacity};
    const struct vrt_pool definition = {
        .kind = VRT_POOL_PYTORCH,
        .device = tables_define(tables, &(struct vrt_record){VRT_DEVICE, .device = card}),
        .name = tables_intern(tables, "PyTorch", strlen("PyTorch")),
        .flags = VRT_POOL_HIDES_SEGMENTS | VRT_POOL_HIDES_PENDING_FREES,
    };
    reader->pools[device] =
        tables_define(tables, &(struct vrt_record){VRT_POOL, .pool = definition});
    reader->first_reserved[device] = change[CHANGE_RESERVED];
}

static void walk_change(struct profile_reader *reader, const int64_t *change)
{
    const uint32_t device = (uint32_t)change[CHANGE_DEVICE];
    const uint64_t address = (uint64_t)change[CHANGE_ADDRESS];
    const bool has_failed = !is_known(change[CHANGE_ADDRESS]);
    const int64_t added = has_failed ? 0 : larger(change[CHANGE_BYTES], 0);
    struct pool_state *pool = &reader->walk.pools[device];
    const uint32_t stack = reader->profile.is_timeline
                               ? (uint32_t)change[CHANGE_THREAD]
                               : calls_stack(&reader->walk.calls, &reader->profile,
                                             change[CHANGE_THREAD], change[CHANGE_TIME]);

    if (!pool->has_begun)
        begin_pool(reader, device, change);

    /* An address that is used again was freed, whether or not that was recorded. */
    const int64_t freed = has_failed ? 0 : (int64_t)map_remove(&pool->live, address);
    emit_block(reader, device, address, -freed, stack);
    pool->seen += added - freed;

    const int64_t unexplained = change[CHANGE_ALLOCATED] - pool->seen - pool->old - pool->missed;
    free_unseen(reader, device, -unexplained, stack);
    emit_reserved(reader, device, change[CHANGE_RESERVED]);
    resize_missed(reader, device, larger(unexplained, 0));
    emit_block(reader, device, address, added, stack);
    if (added)
        map_put(&pool->live, address, (uint64_t)added);
    if (has_failed)
        emit(reader, VRT_POOL_OOM)->pool_oom =
            (struct vrt_pool_oom){.pool = reader->pools[device],
                                  stack,
                                  (uint64_t)change[CHANGE_BYTES],
                                  pytorch_segment_size((uint64_t)change[CHANGE_BYTES])};
    reader->has_missed |= pool->seen > change[CHANGE_ALLOCATED];
}

static void walk_span(struct profile_reader *reader, const struct row *span)
{
    const int64_t range = span->fields[SPAN_RANGE];

    if (range >= 0)
        calls_enter(&reader->walk.calls, &reader->profile, span);
    if (range)
        emit(reader, range > 0 ? VRT_RANGE_BEGIN : VRT_RANGE_END)->range = (struct vrt_range){
            (uint64_t)llabs(range), reader->profile.callees.items[span->fields[SPAN_CALLEE]].name};
}

/* Walks one row, if the next is of the blocks from before the recording or else not. */
static bool walk_row(struct profile_reader *reader, bool is_earlier)
{
    struct profile *profile = &reader->profile;
    const struct row *change = rows_peek(&profile->changes), *span = rows_peek(&profile->spans);
    const bool is_span =
        span && (!change || span->fields[SPAN_TIME] <= change->fields[CHANGE_TIME]);
    const struct row *row = is_span ? span : change;

    if (!row || (row->fields[0] < 0) != is_earlier)
        return false;
    if (!is_earlier && !is_known(reader->start_time))
        reader->start_time = row->fields[0];
    reader->walk.stamp.time =
        is_earlier ? 0 : (uint64_t)(row->fields[0] - reader->start_time) / 1000;
    reader->walk.stamp.thread = profile->is_timeline ? 0 : (uint32_t)row->fields[SPAN_THREAD];
    if (is_span)
        walk_span(reader, row);
    else
        walk_change(reader, row->fields);
    rows_advance(is_span ? &profile->spans : &profile->changes);
    return true;
}

static bool restate_old_block(struct profile_reader *reader)
{
    const size_t index = reader->walk.restated;

    if (reader->is_first_walk || index == reader->old_blocks.count)
        return false;

    const struct old_block *block = &reader->old_blocks.items[reader->walk.restated++];
    emit_reserved(reader, block->device, reader->first_reserved[block->device]);
    emit_block(reader, block->device, old_address(index), block->size, 0);
    return true;
}

static bool read_profile(struct trace *trace, struct event_batch *batch)
{
    struct profile_reader *reader = trace->reader;
    const size_t most = BATCH_RECORDS - MOST_RECORDS_A_ROW;

    reader->count = 0;
    while (reader->count < most && (restate_old_block(reader) || walk_row(reader, true)))
        continue;

    const bool restated = reader->count > 0;
    while (!restated && reader->count < most && walk_row(reader, false))
        continue;
    *batch = (struct event_batch){reader->records, reader->count, restated};
    return reader->count > 0;
}

static void end_walk(struct walk *walk)
{
    for (size_t i = 0; i < MOST_PROFILE_DEVICES; i++)
        map_free(&walk->pools[i].live);
    calls_free(&walk->calls);
    memset(walk, 0, sizeof *walk);
}

static void rewind_profile(struct trace *trace)
{
    struct profile_reader *reader = trace->reader;

    end_walk(&reader->walk);
    rows_rewind(&reader->profile.changes);
    rows_rewind(&reader->profile.spans);
}

static void walk_first(struct trace *trace, struct profile_reader *reader)
{
    reader->is_first_walk = true;
    reader->start_time = UNKNOWN;
    rewind_profile(trace);
    while (read_profile(trace, &(struct event_batch){0}))
        continue;
    for (uint32_t device = 0; device < MOST_PROFILE_DEVICES; device++) {
        if (reader->walk.pools[device].old)
            array_push(&reader->old_blocks,
                       (struct old_block){reader->walk.pools[device].old, device});
    }
    reader->is_first_walk = false;
    rewind_profile(trace);
}

static void describe(struct trace *trace, const struct profile_reader *reader)
{
    const struct profile *profile = &reader->profile;

    trace->lacks = TRACE_LACKS_DRIVER | TRACE_LACKS_END | TRACE_LACKS_REQUESTS;
    if (is_known(reader->start_time))
        tables_set_number(&trace->tables, "start_time",
                          (uint64_t)(figure_sum(profile->base_time, reader->start_time) / 1000));
    if (profile->is_timeline) {
        trace->lacks |= TRACE_LACKS_RESERVED | TRACE_LACKS_STACKS;
        trace_warn(
            trace,
            "A memory timeline has PyTorch's own categories for the tensors that the profiler saw "
            "on one device, which is shown as GPU 0. "
            "It has no reserved bytes and no lines, and which block a free ends is inferred.");
        return;
    }
    if (!profile->has_python)
        trace_warn(
            trace,
            "The sites are operators. With with_stack=True, the profiler records lines too.");
    if (reader->old_blocks.count)
        trace_warn(trace, "The profile starts mid-run. What was allocated before has no site, and "
                          "counts as one block unless it is freed.");
    if (reader->has_missed)
        trace_warn(trace, "The profiler missed some allocations or frees, as it does on threads "
                          "that it does not follow. "
                          "What its totals leave unexplained has no site.");
}

static bool open_profile(struct trace *trace, struct error *error)
{
    struct profile_reader *reader = trace->reader = memory_zeroed(1, sizeof *reader);
    struct profile *profile = &reader->profile;
    struct byte_source *source = byte_source_open(trace->descriptor, trace->path);
    const size_t length = byte_source_head(source);
    struct error cause;

    profile->tables = profile->stacks.tables = &trace->tables;

    const bool is_whole = timeline_recognises(source->next, length)
                              ? timeline_read(profile, source, &cause)
                              : chrome_trace_read(profile, source, &cause);
    byte_source_close(source);
    if (!is_whole && !profile->changes.count)
        return error_set(error, "%s %s", trace->path, cause.message);
    if (!profile->changes.count)
        return error_set(
            error, "%s is %s", trace->path,
            profile->is_timeline ? "an empty memory timeline: give export_memory_timeline() the "
                                   "device that the program used"
            : profile->has_host_changes ? "a profiler's trace whose memory events are of no CUDA "
                                          "device: profile the program on a GPU"
                                        : "a profiler's trace without memory events: give "
                                          "torch.profiler.profile() profile_memory=True");
    trace->damaged = !is_whole;
    if (!is_whole)
        trace_warn(
            trace,
            "Only the start of the file was read, so events may be missing throughout. It %s.",
            cause.message);
    walk_first(trace, reader);
    describe(trace, reader);
    return true;
}

static void close_profile(struct trace *trace)
{
    struct profile_reader *reader = trace->reader;

    end_walk(&reader->walk);
    rows_free(&reader->profile.changes);
    rows_free(&reader->profile.spans);
    stack_builder_free(&reader->profile.stacks);
    array_free(&reader->profile.callees);
    array_free(&reader->old_blocks);
    free(reader);
}

static bool recognises(const uint8_t *head, size_t length)
{
    return chrome_trace_recognises(head, length) || timeline_recognises(head, length);
}

const struct input_format profile_format = {
    "profile", recognises, open_profile, read_profile, rewind_profile, close_profile,
};
