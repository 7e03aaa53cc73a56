/* Opening reads every definition, since symbols come last and analyses want them from the first
 * event on. A pass then unpacks the events, and only those checkpoints that follow a gap. */
#include "read/vrt_reader.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "read/vrt_chunks.h"
#include "read/vrt_decode.h"
#include "util/figure.h"
#include "util/progress.h"

#define BATCH_EVENTS 64 /* Few enough to stay in the first-level cache. */

enum continuity { AWAITING_CHECKPOINT, IN_CHECKPOINT, IN_EVENTS };

struct vrt_reader {
    struct chunk_file file;
    uint64_t file_length;
    uint64_t scanned;                /* The definitions before this offset are in the tables, */
    enum chunk_status after_scanned; /* and this is what stands there. */
    bool bad_definitions;
    int64_t budget; /* Of memory, for more definitions. */
    /* `run --steps` ends a trace after so many events. It counts those of every kind that it knows,
     * which may be more kinds than this reader does. */
    int64_t last_event, events_left;
    uint64_t chunk_offset, next_offset;
    enum continuity continuity;
    uint64_t checkpoint_time;
    struct event_decoder decoder;
    struct vrt_record *events;
};

static bool recognises(const uint8_t *head, size_t length)
{
    size_t compared = length < VRT_SIGNATURE_BYTES ? length : VRT_SIGNATURE_BYTES;

    return length >= 4 && memcmp(head, VRT_SIGNATURE, compared) == 0;
}

/* Returns the kind of the unpacked chunk, or 0. */
static uint64_t take_kind(const struct chunk_file *file, struct byte_span *body)
{
    uint64_t kind;

    *body = (struct byte_span){file->unpacked.items, file->unpacked.items + file->unpacked.count};
    return vrt_take_varint(body, &kind) ? kind : 0;
}

static enum chunk_status scan_chunk(struct trace *trace, struct vrt_reader *reader)
{
    enum chunk_status status = chunk_find(&reader->file, reader->scanned);
    struct byte_span body;

    if (status != CHUNK_OK)
        return status;

    int kind = chunk_peek_kind(&reader->file);
    if (kind != VRT_CHUNK_DEFINITIONS)
        return kind < 0 ? CHUNK_DAMAGED : CHUNK_OK;
    if (!chunk_unpack(&reader->file))
        return CHUNK_DAMAGED;
    take_kind(&reader->file, &body);
    reader->budget += DEFINITION_BYTES_PER_BYTE * (int64_t)reader->file.packed_length;
    reader->bad_definitions = !vrt_decode_definitions(body, &trace->tables, &reader->budget);
    return reader->bad_definitions ? CHUNK_DAMAGED : CHUNK_OK;
}

static void scan_definitions(struct trace *trace, struct vrt_reader *reader)
{
    struct stat status;

    if (fstat(trace->descriptor, &status) == 0)
        reader->file_length = (uint64_t)status.st_size;
    while (!reader->bad_definitions &&
           (reader->after_scanned = scan_chunk(trace, reader)) == CHUNK_OK)
        reader->scanned += reader->file.packed_length;
}

static void rewind_trace(struct trace *trace)
{
    struct vrt_reader *reader = trace->reader;

    reader->next_offset = VRT_HEADER_BYTES;
    reader->events_left = known_or(reader->last_event, INT64_MAX);
    reader->continuity = AWAITING_CHECKPOINT;
    reader->decoder = (struct event_decoder){0};
}

static bool open_trace(struct trace *trace, struct error *error)
{
    struct vrt_reader *reader = trace->reader = memory_zeroed(1, sizeof *reader);
    uint8_t bytes[4];

    if (pread(trace->descriptor, bytes, sizeof bytes, VRT_SIGNATURE_BYTES) != sizeof bytes)
        return error_set(error, "%s is cut off inside its header: copy or record it again",
                         trace->path);

    uint32_t version = bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
    if (version != VRT_VERSION)
        return error_set(error,
                         "%s has trace format version %" PRIu32 ", and this vramtrace reads "
                         "version %d: use a newer vramtrace",
                         trace->path, version, VRT_VERSION);
    reader->file.descriptor = trace->descriptor;
    reader->scanned = VRT_HEADER_BYTES;
    reader->budget = FREE_DEFINITION_BYTES;
    scan_definitions(trace, reader);
    chunk_file_release(&reader->file);
    reader->last_event = tables_number(&trace->tables, "last_event");
    if (is_known(reader->last_event)) {
        trace->lacks |= TRACE_LACKS_END;
        trace_warn(trace, "The trace ends with step %s, as --steps asked.",
                   COUNT_TEXT(tables_number(&trace->tables, "last_step")));
    }
    rewind_trace(trace);
    return true;
}

static bool stop(struct trace *trace, enum chunk_status status, uint64_t offset)
{
    struct vrt_reader *reader = trace->reader;

    if (status == CHUNK_DAMAGED || (status == CHUNK_CUT && !trace->growing)) {
        trace->damaged = true;
        trace_warn(trace, "The file is %s at byte %s of %s, and was read up to there.",
                   status == CHUNK_CUT ? "cut off" : "damaged, or beyond the format's limits,",
                   COUNT_TEXT((int64_t)offset), COUNT_TEXT((int64_t)reader->file_length));
    }
    /* A folder's finished traces stay open for their tables, and must hold little else. */
    chunk_file_release(&reader->file);
    free(reader->events);
    reader->events = NULL;
    reader->decoder = (struct event_decoder){.failed = reader->decoder.failed};
    return false;
}

/* Points the decoder at the unpacked chunk, or at nothing if this pass has no use for it. */
static bool begin_chunk(struct vrt_reader *reader)
{
    struct byte_span body;
    uint64_t kind = take_kind(&reader->file, &body);
    uint64_t time;

    if (kind == VRT_CHUNK_EVENTS) {
        reader->continuity = IN_EVENTS;
        return event_decoder_begin(&reader->decoder, body);
    }
    if (kind != VRT_CHUNK_CHECKPOINT)
        return true;
    if (!vrt_take_varint(&body, &time))
        return false;
    if (reader->continuity == AWAITING_CHECKPOINT)
        reader->checkpoint_time = time;
    else if (reader->continuity == IN_EVENTS || time != reader->checkpoint_time)
        return true;
    reader->continuity = IN_CHECKPOINT;
    return event_decoder_begin(&reader->decoder, body);
}

static bool next_chunk(struct trace *trace, struct vrt_reader *reader)
{
    if (reader->next_offset == reader->scanned && trace->growing)
        scan_definitions(trace, reader);
    if (reader->next_offset >= reader->scanned)
        return stop(trace, reader->after_scanned, reader->scanned);
    reader->chunk_offset = reader->next_offset;
    reader->decoder.failed = chunk_find(&reader->file, reader->chunk_offset) != CHUNK_OK ||
                             !chunk_unpack(&reader->file) || !begin_chunk(reader);
    reader->next_offset += reader->file.packed_length;
    if (!trace->growing)
        progress_show(trace->path, reader->chunk_offset, reader->file_length);
    return true;
}

static size_t decode_events(const struct tables *tables, struct vrt_reader *reader)
{
    size_t count = event_decoder_read(&reader->decoder, tables, reader->events,
                                      (size_t)smaller(BATCH_EVENTS, reader->events_left));

    reader->events_left -= (int64_t)(count + reader->decoder.skipped);
    return count;
}

static bool read_batch(struct trace *trace, struct event_batch *batch)
{
    struct vrt_reader *reader = trace->reader;
    size_t count;

    if (!reader->events)
        reader->events = memory_zeroed(BATCH_EVENTS, sizeof *reader->events);
    while (!(count = decode_events(&trace->tables, reader))) {
        if (!reader->events_left)
            return stop(trace, CHUNK_END, reader->chunk_offset);
        if (reader->decoder.failed)
            return stop(trace, CHUNK_DAMAGED, reader->chunk_offset);
        if (!event_decoder_has_more(&reader->decoder) && !next_chunk(trace, reader))
            return false;
    }
    *batch = (struct event_batch){reader->events, count, reader->continuity == IN_CHECKPOINT};
    if (reader->events[count - 1].kind == VRT_GAP && !batch->restated)
        reader->continuity = AWAITING_CHECKPOINT;
    return true;
}

static void close_trace(struct trace *trace)
{
    struct vrt_reader *reader = trace->reader;

    chunk_file_release(&reader->file);
    free(reader->events);
    free(reader);
}

uint64_t vrt_whole_length(const struct trace *trace)
{
    const struct vrt_reader *reader = trace->reader;

    return reader->scanned;
}

const struct input_format vrt_format = {
    "trace", recognises, open_trace, read_batch, rewind_trace, close_trace,
};
