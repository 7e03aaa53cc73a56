/* A Perfetto trace of track events. Each process has counters for each device, and tracks for its
 * steps, its ranges and its OOMs. */
#include <inttypes.h>

#include "export/export.h"
#include "export/protobuf.h"
#include "util/text.h"

/* Perfetto's viewer slows down beyond a few million events. */
#define MOST_SAMPLES 250000
#define MOST_LANES 256

/* Field numbers and values from Perfetto's trace_packet.proto and track_event/. */
enum { TRACE_PACKET = 1 };
enum { PACKET_TIME = 8, PACKET_SEQUENCE = 10, PACKET_EVENT = 11, PACKET_TRACK = 60 };
enum { TRACK_UUID = 1, TRACK_NAME = 2, TRACK_PROCESS = 3, TRACK_PARENT = 5, TRACK_COUNTER = 8 };
enum { PROCESS_PID = 1, PROCESS_NAME = 6 };
enum { COUNTER_UNIT = 3, UNIT_BYTES = 3 };
enum { EVENT_TYPE = 9, EVENT_TRACK = 11, EVENT_NAME = 23, EVENT_VALUE = 30 };
enum event_type { SLICE_BEGIN = 1, SLICE_END = 2, INSTANT = 3, COUNTER = 4 };

enum counter { ALLOCATED, RESERVED, STRANDED, PENDING, DIRECT, COUNTERS };

static const char *const counter_names[COUNTERS] = {"allocated", "reserved", "stranded",
                                                    "pending free", "direct"};

struct sample {
    uint64_t time;
    int64_t bytes;
};

/* A long trace is thinned to the highest and the last sample of each group of events. */
struct counter_track {
    uint64_t uuid;
    int64_t written;
    struct sample highest, last;
    bool has_samples;
};

struct device_tracks {
    struct counter_track counters[COUNTERS];
    uint64_t events_in_group;
};

/* Slices on a track must nest and ranges need not, so each open range has a track to itself. */
struct lane {
    uint64_t uuid, range;
    bool is_open;
};

struct writer {
    const struct export_job *job;
    uint64_t last_uuid;
    struct map pids; /* Processes of different hosts can have the same. */

    uint64_t start_time; /* Of the process, in microseconds since the first one started. */
    uint64_t process, steps, ooms;
    uint64_t step_start, step_count;
    uint64_t group_size;
    struct sites sites;
    ARRAY(struct device_tracks) devices;
    ARRAY(struct lane) lanes;
};

static void add_text(protobuf *message, uint64_t field, const char *raw)
{
    char *text = text_safe_copy(raw);

    protobuf_bytes(message, field, text, strlen(text));
    free(text);
}

static void write_packet(struct writer *writer, protobuf *packet)
{
    protobuf trace = {0};

    protobuf_number(packet, PACKET_SEQUENCE, 1);
    protobuf_nest(&trace, TRACE_PACKET, packet);
    fwrite(trace.items, 1, trace.count, writer->job->out);
    array_free(&trace);
}

static uint64_t write_track(struct writer *writer, protobuf *track)
{
    protobuf packet = {0};

    protobuf_number(track, TRACK_UUID, ++writer->last_uuid);
    protobuf_nest(&packet, PACKET_TRACK, track);
    write_packet(writer, &packet);
    return writer->last_uuid;
}

static uint64_t add_track(struct writer *writer, const char *name, bool counts_bytes)
{
    protobuf track = {0};
    protobuf counter = {0};

    protobuf_number(&track, TRACK_PARENT, writer->process);
    add_text(&track, TRACK_NAME, name);
    if (counts_bytes) {
        protobuf_number(&counter, COUNTER_UNIT, UNIT_BYTES);
        protobuf_nest(&track, TRACK_COUNTER, &counter);
    }
    return write_track(writer, &track);
}

static uint64_t add_process(struct writer *writer, const struct trace *trace)
{
    uint64_t pid = (uint64_t)larger(tables_number(&trace->tables, "pid") % INT32_MAX, 1);
    char *name = export_process_name(trace);
    protobuf track = {0};
    protobuf process = {0};

    while (map_put(&writer->pids, pid, 1))
        pid++;
    protobuf_number(&process, PROCESS_PID, pid);
    add_text(&process, PROCESS_NAME, name);
    protobuf_nest(&track, TRACK_PROCESS, &process);
    free(name);
    return write_track(writer, &track);
}

static void write_event(struct writer *writer, enum event_type type, uint64_t track,
                        struct sample at, const char *name)
{
    protobuf packet = {0};
    protobuf event = {0};

    protobuf_number(&event, EVENT_TYPE, type);
    protobuf_number(&event, EVENT_TRACK, track);
    if (name)
        add_text(&event, EVENT_NAME, name);
    if (type == COUNTER)
        protobuf_number(&event, EVENT_VALUE, (uint64_t)at.bytes);
    protobuf_number(&packet, PACKET_TIME, (writer->start_time + at.time) * 1000);
    protobuf_nest(&packet, PACKET_EVENT, &event);
    write_packet(writer, &packet);
}

static void write_mark(struct writer *writer, enum event_type type, uint64_t track, uint64_t time,
                       const char *name)
{
    write_event(writer, type, track, (struct sample){time, 0}, name);
}

static void flush_group(struct writer *writer, struct device_tracks *device)
{
    for (struct counter_track *track = device->counters; track < device->counters + COUNTERS;
         track++) {
        const struct sample samples[] = {track->highest, track->last};

        for (size_t i = 0; track->has_samples && i < COUNT_OF(samples); i++) {
            if (samples[i].bytes != track->written)
                write_event(writer, COUNTER, track->uuid, samples[i], NULL);
            track->written = samples[i].bytes;
        }
        track->has_samples = false;
    }
    device->events_in_group = 0;
}

static void sample_device(struct writer *writer, const struct pass *pass,
                          const struct device *device)
{
    int64_t ordinal = export_ordinal(writer->job, pass->trace, device);

    if (!is_known(ordinal))
        return;

    struct ledger ledger = ledger_from_sums(&device->sums);
    const int64_t values[COUNTERS] = {ledger.allocated, ledger.reserved, ledger.stranded,
                                      ledger.pending_free, ledger.direct};
    struct device_tracks *tracks = &writer->devices.items[device->id];
    for (int i = 0; i < COUNTERS; i++) {
        struct counter_track *track = &tracks->counters[i];

        if (!is_known(values[i]) || (!track->uuid && values[i] == 0))
            continue;
        if (!track->uuid) {
            char *name = string_format("GPU %" PRId64 " %s", ordinal, counter_names[i]);

            track->uuid = add_track(writer, name, true);
            free(name);
        }
        track->last = (struct sample){pass->model->time, values[i]};
        if (!track->has_samples || values[i] > track->highest.bytes)
            track->highest = track->last;
        track->has_samples = true;
    }
    if (++tracks->events_in_group >= writer->group_size)
        flush_group(writer, tracks);
}

static void follow_range(struct writer *writer, const struct pass *pass)
{
    const struct vrt_range *range = &pass->event->range;
    bool begins = pass->event->kind == VRT_RANGE_BEGIN;
    struct lane *free_lane = NULL;

    array_for_each (lane, &writer->lanes) {
        if (lane->is_open && lane->range == range->id) {
            lane->is_open = begins; /* A checkpoint restates the open ones. */
            if (!begins)
                write_mark(writer, SLICE_END, lane->uuid, pass->model->time, NULL);
            return;
        }
        if (!lane->is_open && !free_lane)
            free_lane = lane;
    }
    if (!begins || (!free_lane && writer->lanes.count == MOST_LANES))
        return;
    if (!free_lane) {
        free_lane = array_add(&writer->lanes);
        free_lane->uuid = add_track(writer, "Ranges", false);
    }
    free_lane->range = range->id;
    free_lane->is_open = true;
    write_mark(writer, SLICE_BEGIN, free_lane->uuid, pass->model->time,
               tables_string(&pass->trace->tables, range->name));
}

static void write_step(struct writer *writer, uint64_t time)
{
    char *name = string_format("step %" PRIu64, ++writer->step_count);

    if (!writer->steps)
        writer->steps = add_track(writer, "Steps", false);
    write_mark(writer, SLICE_BEGIN, writer->steps, writer->step_start, name);
    write_mark(writer, SLICE_END, writer->steps, time, NULL);
    writer->step_start = time;
    free(name);
}

static void write_oom(struct writer *writer, const struct pass *pass)
{
    int64_t ordinal = export_ordinal(writer->job, pass->trace, pass->device);

    if (!is_known(ordinal))
        return;

    const struct origin origin = export_origin(pass);
    const struct labels labels = labels_of(&writer->sites, &origin);
    const struct site_text what = labels_text(&writer->sites, &labels);
    char *name = string_format("GPU %" PRId64 " out of memory: %s at %s%s%s", ordinal,
                               SIZE_TEXT((int64_t)export_oom_request(pass->event)),
                               SITE_TEXT(&writer->sites, (uint32_t)pass->model->stack),
                               *what.text ? ", for " : "", what.text);
    if (!writer->ooms)
        writer->ooms = add_track(writer, "Out of memory", false);
    write_mark(writer, INSTANT, writer->ooms, pass->model->time, name);
    free(name);
}

static uint64_t count_events(struct trace *trace)
{
    struct pass *pass = export_pass(trace, (struct observer){0});
    const uint64_t count = pass->model->event_number;

    pass_destroy(pass);
    return count;
}

static void sample_all(void *writer, struct pass *pass)
{
    array_for_each (device, &pass->model->devices)
        sample_device(writer, pass, *device);
}

static void follow_event(void *writer, struct pass *pass)
{
    uint32_t kind = pass->event->kind;

    if (kind == VRT_RANGE_BEGIN || kind == VRT_RANGE_END)
        follow_range(writer, pass);
    else if (kind == VRT_STEP)
        write_step(writer, pass->model->time);
    else if (event_is_oom(pass->event))
        write_oom(writer, pass);
    else if (!pass->is_restated)
        sample_device(writer, pass, pass->device);
}

static void write_process(struct writer *writer, struct trace *trace)
{
    const struct export_job *job = writer->job;

    writer->sites = sites_create(&trace->tables, job->own_patterns, job->own_pattern_count);
    writer->group_size = 1 + count_events(trace) * job->trace_count / MOST_SAMPLES;
    writer->process = add_process(writer, trace);
    writer->steps = writer->ooms = writer->step_start = writer->step_count = 0;
    array_extend(&writer->devices, trace->tables.devices.count);

    struct pass *pass = export_pass(
        trace, (struct observer){writer, .after = follow_event, .restated = sample_all});
    array_for_each (device, &writer->devices)
        flush_group(writer, device);
    array_for_each (lane, &writer->lanes) {
        if (lane->is_open)
            write_mark(writer, SLICE_END, lane->uuid, pass->model->time, NULL);
    }
    pass_destroy(pass);
    array_free(&writer->devices);
    array_free(&writer->lanes);
    sites_free(&writer->sites);
}

static int64_t start_time_of(const struct trace *trace)
{
    return tables_number(&trace->tables, "start_time");
}

void export_perfetto(const struct export_job *job)
{
    struct writer writer = {.job = job};
    int64_t first_start = INT64_MAX;

    for (size_t i = 0; i < job->trace_count; i++)
        first_start = smaller(first_start, known_or(start_time_of(job->traces[i]), INT64_MAX));
    for (size_t i = 0; i < job->trace_count; i++) {
        writer.start_time =
            (uint64_t)known_or(figure_less(start_time_of(job->traces[i]), first_start), 0);
        write_process(&writer, job->traces[i]);
    }
    map_free(&writer.pids);
}
