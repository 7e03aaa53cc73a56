#include "writer/chunk.h"

#include "support/memory.h"

static uint8_t *put_bytes(uint8_t *out, const struct bytes *bytes)
{
    return bytes->size ? mempcpy(out, bytes->data, bytes->size) : out;
}

bool bytes_reserve(struct bytes *bytes, size_t more)
{
    if (more <= bytes->capacity - bytes->size)
        return true;

    size_t capacity = 2 * (bytes->size + more);
    uint8_t *data = memory_zeroed(1, capacity);
    if (!data)
        return false;
    put_bytes(data, bytes);
    memory_free(bytes->data);
    bytes->data = data;
    bytes->capacity = capacity;
    return true;
}

void bytes_free(struct bytes *bytes)
{
    memory_free(bytes->data);
    *bytes = (struct bytes){0};
}

void event_summary_extend(struct event_summary *summary, const struct event_summary *later)
{
    if (!later->events)
        return;
    if (!summary->events)
        summary->first_time = later->first_time;
    summary->events += later->events;
    summary->last_time = later->last_time;
    summary->last_serial = later->last_serial;
    summary->has_oom |= later->has_oom;
    summary->has_new_oom |= later->has_new_oom;
    summary->has_peak |= later->has_peak;
}

void chunk_builder_add(struct chunk_builder *builder, const struct vrt_record *record)
{
    struct event_summary *summary = &builder->summary;

    if (summary->events++ == 0)
        summary->first_time = summary->last_time = record->time;

    uint64_t elapsed = record->time - summary->last_time;
    summary->last_time = record->time;
    if (!bytes_reserve(&builder->records, (size_t)2 * VRT_MAX_RECORD_BYTES) ||
        !bytes_reserve(&builder->times, (size_t)2 * VRT_MAX_VARINT_BYTES)) {
        builder->damaged = true;
        return;
    }

    uint8_t *out = builder->records.data + builder->records.size;
    uint8_t *time = vrt_put_varint(builder->times.data + builder->times.size, vrt_zigzag(elapsed));
    if (record->thread != builder->thread) {
        struct vrt_record change = {VRT_SWITCH_THREAD, .switch_thread = {record->thread}};

        out = vrt_put_record(out, &change);
        time = vrt_put_varint(time, 0);
        builder->thread = record->thread;
    }
    if (builder->recent && vrt_is_block_kind(record->kind)) {
        out =
            vrt_put_block(out, record, recent_code(builder->recent, &builder->last.address, record),
                          &builder->last.layer);
    } else {
        out = vrt_put_event(out, record, &builder->last);
    }
    builder->records.size = (size_t)(out - builder->records.data);
    builder->times.size = (size_t)(time - builder->times.data);
}

struct chunk *chunk_builder_finish(struct chunk_builder *builder, enum vrt_chunk_kind kind,
                                   uint64_t checkpoint_time)
{
    size_t room = (size_t)4 * VRT_MAX_VARINT_BYTES + builder->records.size + builder->times.size;
    struct chunk *chunk = builder->damaged ? NULL : memory_zeroed(1, sizeof *chunk + room);

    builder->damaged = !chunk;
    if (!chunk && !(chunk = memory_zeroed(1, sizeof *chunk)))
        return NULL;
    *chunk = (struct chunk){.kind = kind, .summary = builder->summary};
    if (!builder->damaged) {
        uint8_t *out = vrt_put_varint(chunk->data, builder->recent ? VRT_CHUNK_SHORT_EVENTS : kind);

        if (kind == VRT_CHUNK_CHECKPOINT)
            out = vrt_put_varint(out, checkpoint_time);
        out = vrt_put_varint(out, builder->summary.first_time);
        out = vrt_put_varint(out, builder->records.size);
        out = put_bytes(put_bytes(out, &builder->records), &builder->times);
        chunk->size = (size_t)(out - chunk->data);
    }
    *builder = (struct chunk_builder){
        .records = builder->records, .times = builder->times, .recent = builder->recent};
    if (builder->recent)
        builder->recent->count = 0;
    builder->records.size = builder->times.size = 0;
    return chunk;
}

void chunk_builder_free(struct chunk_builder *builder)
{
    bytes_free(&builder->records);
    bytes_free(&builder->times);
}

struct chunk *chunk_for_gap(enum vrt_gap_reason reason, const struct event_summary *missing)
{
    struct chunk_builder builder = {0};
    struct vrt_record gap = {
        VRT_GAP, .time = missing->first_time,
        .gap = {reason, missing->events, missing->last_time - missing->first_time}};

    chunk_builder_add(&builder, &gap);
    struct chunk *chunk = chunk_builder_finish(&builder, VRT_CHUNK_EVENTS, 0);
    chunk_builder_free(&builder);
    return chunk;
}
