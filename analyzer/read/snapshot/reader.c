#include "read/snapshot/reader.h"

#include "read/snapshot/history.h"
#include "read/snapshot/wrappings.h"
#include "util/figure.h"

#define BATCH_RECORDS 1024
#define MOST_RECORDS_AN_EVENT 2

/* A list of events that is being handed out. */
struct track {
    const struct device_history *device; /* NULL for the ranges. */
    const event_list *events;
    size_t next;
};

typedef ARRAY(struct track) track_list;

struct snapshot_reader {
    struct snapshot snapshot;
    track_list states, histories;
    uint64_t start_time, time;
    struct vrt_record records[BATCH_RECORDS];
};

static void define_pool(struct tables *tables, struct device_history *device)
{
    struct vrt_record record = {VRT_DEVICE, .device.ordinal = device->ordinal};
    struct vrt_pool pool = {
        .kind = VRT_POOL_PYTORCH,
        .device = tables_define(tables, &record),
        .name = tables_intern(tables, "PyTorch", strlen("PyTorch")),
    };

    device->pool = tables_define(tables, &(struct vrt_record){VRT_POOL, .pool = pool});
}

/* A recorder that keeps only the state still leaves its latest event behind. */
static bool has_history(const struct device_history *device)
{
    array_for_each (event, &device->events) {
        if (event->kind == VRT_BLOCK_ALLOC)
            return device->entry_count > 1;
    }
    return false;
}

static bool prepare_devices(struct trace *trace, struct snapshot_reader *reader,
                            struct error *error)
{
    bool any_history = false;

    array_for_each (device, &reader->snapshot.devices) {
        if (!device->state.count && !device->events.count)
            continue;
        any_history |= has_history(device);

        struct rebuild_result result = snapshot_rebuild(&reader->snapshot, device);
        if (!result.state_is_valid)
            return error_set(error, "is a memory snapshot whose blocks or segments overlap: use "
                                    "the file as PyTorch wrote it");
        if (result.contradictions) {
            trace->lacks |= TRACE_LACKS_HISTORY;
            trace_warn(trace,
                       "The history of GPU %u disagrees with its final segments in %s event%s, so "
                       "it is cut or edited, and its peaks are unknown.",
                       device->ordinal, COUNT_TEXT((int64_t)result.contradictions),
                       plural((int64_t)result.contradictions));
        }
        if (result.inferred_sizes)
            trace->lacks |= TRACE_LACKS_BLOCK_SIZES;
        define_pool(&trace->tables, device);
        array_push(&reader->states, (struct track){device, &device->state, 0});
        array_push(&reader->histories, (struct track){device, &device->events, 0});
    }
    if (!any_history)
        trace->lacks |= TRACE_LACKS_HISTORY;
    return true;
}

/* Times count from the first event. PyTorch keeps ranges longer, so some ended before that. */
static void prepare_times(struct trace *trace, struct snapshot_reader *reader)
{
    event_list *ranges = &reader->snapshot.ranges;

    array_for_each (track, &reader->histories) {
        uint64_t first = track->events->count ? track->events->items[0].time : 0;

        if (first && (!reader->start_time || first < reader->start_time))
            reader->start_time = first;
    }
    if (!reader->start_time) {
        trace->lacks |= TRACE_LACKS_TIMES;
        return;
    }

    char *text = string_format("%llu", (unsigned long long)reader->start_time);
    tables_set_property(&trace->tables, "start_time", text);
    free(text);
    array_for_each (range, ranges) {
        if (range->kind == VRT_RANGE_END && range->time < reader->start_time)
            range->kind = ranges->items[range->address - 1].kind = 0;
    }
    array_push(&reader->histories, (struct track){NULL, ranges, 0});
}

static bool open_snapshot(struct trace *trace, struct error *error)
{
    struct snapshot_reader *reader = memory_zeroed(1, sizeof *reader);
    struct error cause;

    trace->reader = reader;
    trace->lacks = TRACE_LACKS_DRIVER | TRACE_LACKS_END;
    if (!snapshot_load(trace, &reader->snapshot, &cause) || !prepare_devices(trace, reader, &cause))
        return error_set(error, "%s %s", trace->path, cause.message);
    prepare_times(trace, reader);
    return true;
}

static struct vrt_segment segment_of(const struct device_history *device,
                                     const struct snapshot_event *event)
{
    const struct segment_owner *owner = &device->owners.items[event->owner];

    return (struct vrt_segment){
        .address = event->address,
        .pool = device->pool,
        .stack = event->stack,
        .size = event->size,
        .stream = owner->stream,
        .private_pool = owner->private_pool,
        .flags = owner->flags,
    };
}

static struct vrt_pool_oom oom_of(const struct device_history *device,
                                  const struct snapshot_event *event)
{
    return (struct vrt_pool_oom){
        .pool = device->pool,
        .stack = event->stack,
        .requested = event->size,
        .needed = pytorch_segment_size(event->size),
        .stream = device->owners.items[event->owner].stream,
        .private_pool = device->owners.items[event->owner].private_pool,
    };
}

/* Returns how many records it wrote. */
static size_t write_records(const struct trace *trace, const struct device_history *device,
                            const struct snapshot_event *event, uint64_t time,
                            struct vrt_record *out)
{
    out[0] = out[1] = (struct vrt_record){.kind = event->kind, .time = time};
    if (!device || !event->kind) {
        out->range = (struct vrt_range){event->address, event->stack};
        return event->kind != 0;
    }
    switch (event->kind) {
    case VRT_BLOCK_ALLOC:
        out->block_alloc = (struct vrt_block_alloc){event->address,
                                                    device->pool,
                                                    event->stack,
                                                    event->size,
                                                    event->block_size - event->size,
                                                    .stream = event->owner};
        out[1].kind = VRT_BLOCK_FREE_REQUESTED;
        out[1].block_free = (struct vrt_block_free){event->address, device->pool, 0};
        return event->pending ? 2 : 1;
    case VRT_SEGMENT_ADD:
    case VRT_SEGMENT_REMOVE:
        out->segment = segment_of(device, event);
        return 1;
    case VRT_POOL_OOM:
        out->kind = VRT_SAMPLE;
        out->sample = (struct vrt_sample){.device = trace->tables.pools.items[device->pool].device,
                                          .free = event->address};
        out[1].pool_oom = oom_of(device, event);
        return 2;
    default:
        out->block_free = (struct vrt_block_free){event->address, device->pool, event->stack};
        return 1;
    }
}

static struct track *earliest(const track_list *tracks)
{
    struct track *best = NULL;

    array_for_each (track, tracks) {
        if (track->next < track->events->count &&
            (!best ||
             track->events->items[track->next].time < best->events->items[best->next].time))
            best = track;
    }
    return best;
}

static size_t fill_batch(struct trace *trace, const track_list *tracks)
{
    struct snapshot_reader *reader = trace->reader;
    struct track *track;
    size_t count = 0;

    while (count + MOST_RECORDS_AN_EVENT <= BATCH_RECORDS && (track = earliest(tracks))) {
        const struct snapshot_event *event = &track->events->items[track->next++];

        if (reader->start_time && event->time > reader->start_time + reader->time)
            reader->time = event->time - reader->start_time;
        count += write_records(trace, track->device, event, reader->time, reader->records + count);
    }
    return count;
}

static bool read_snapshot(struct trace *trace, struct event_batch *batch)
{
    struct snapshot_reader *reader = trace->reader;

    *batch = (struct event_batch){reader->records, fill_batch(trace, &reader->states), true};
    if (!batch->count)
        *batch =
            (struct event_batch){reader->records, fill_batch(trace, &reader->histories), false};
    return batch->count > 0;
}

static void rewind_snapshot(struct trace *trace)
{
    struct snapshot_reader *reader = trace->reader;

    array_for_each (track, &reader->states)
        track->next = 0;
    array_for_each (track, &reader->histories)
        track->next = 0;
    reader->time = 0;
}

static void close_snapshot(struct trace *trace)
{
    struct snapshot_reader *reader = trace->reader;

    array_for_each (device, &reader->snapshot.devices) {
        array_free(&device->state);
        array_free(&device->events);
        array_free(&device->owners);
    }
    array_free(&reader->snapshot.devices);
    array_free(&reader->snapshot.ranges);
    array_free(&reader->states);
    array_free(&reader->histories);
    free(reader);
}

const struct input_format snapshot_format = {
    "snapshot", snapshot_recognises, open_snapshot, read_snapshot, rewind_snapshot, close_snapshot,
};
