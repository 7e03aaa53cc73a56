#include "read/vrt_decode.h"

#include "trace_encoding.h"

/* What each field of an event may hold, so that nothing downstream has to check. */
enum field { ANY, STRING, STACK, THREAD, DEVICE, POOL, LAYER, SIZE, FIELD_TYPES };

struct event_shape {
    bool known;
    uint8_t fields[VRT_MAX_FIELDS];
};

/* A failed request may have any size at all, so those fields are ANY. */
static const struct event_shape shapes[UINT8_MAX + 1] = {
    [VRT_BLOCK_ALLOC] = {true, {ANY, POOL, STACK, SIZE, SIZE, ANY, SIZE, ANY, STRING}},
    [VRT_BLOCK_FREE] = {true, {ANY, POOL, STACK}},
    [VRT_BLOCK_FREE_REQUESTED] = {true, {ANY, POOL, STACK}},
    [VRT_BLOCK_FREE_COMPLETED] = {true, {ANY, POOL, STACK}},
    [VRT_SEGMENT_ADD] = {true, {ANY, POOL, STACK, SIZE, ANY, ANY, ANY, SIZE}},
    [VRT_SEGMENT_REMOVE] = {true, {ANY, POOL, STACK, SIZE}},
    [VRT_POOL_TOTALS] = {true, {POOL, SIZE, SIZE}},
    [VRT_POOL_OOM] = {true, {POOL, STACK, ANY, ANY, ANY, ANY, ANY, LAYER, STRING}},
    [VRT_POOL_SETTING] = {true, {POOL, STRING, STRING}},
    [VRT_POOL_EMPTY_CACHE] = {true, {POOL, STACK}},
    [VRT_PRIVATE_POOL_RELEASE] = {true, {POOL}},
    [VRT_DRIVER_ALLOC] = {true, {ANY, DEVICE, STACK, ANY, SIZE, ANY, POOL, SIZE}},
    [VRT_DRIVER_FREE] = {true, {ANY, DEVICE, STACK}},
    [VRT_DRIVER_FAILURE] = {true, {DEVICE, STACK, ANY, ANY, ANY, POOL, STRING}},
    [VRT_SAMPLE] = {true, {DEVICE, SIZE, SIZE}},
    [VRT_NEIGHBOUR] = {true, {DEVICE}},
    [VRT_LAUNCHES] = {true, {SIZE}},
    [VRT_READBACK] = {true, {DEVICE, STACK, SIZE}},
    [VRT_BAD_FREE] = {true, {ANY, STACK, STACK, STACK, SIZE, DEVICE, ANY, SIZE, SIZE}},
    [VRT_ABANDONED] = {true, {DEVICE, STACK, ANY, SIZE}},
    [VRT_SWITCH_THREAD] = {true, {THREAD}},
    [VRT_STEP] = {true, {STACK}},
    [VRT_RANGE_BEGIN] = {true, {ANY, STRING}},
    [VRT_RANGE_END] = {true, {ANY}},
    [VRT_NOTE] = {true, {STRING}},
    [VRT_END] = {true, {ANY}},
    [VRT_GAP] = {true, {ANY, SIZE, SIZE}},
    [VRT_COUNTERS] = {true, {DEVICE, POOL, SIZE, SIZE, SIZE, SIZE, SIZE}},
    [VRT_OCCURRENCES] = {true, {ANY, SIZE, STACK, STRING, DEVICE}},
};

static inline bool take_varint(struct byte_span *span, uint64_t *value)
{
    uint64_t result = 0;

    for (unsigned shift = 0; span->next < span->end && shift < 64; shift += 7) {
        uint8_t byte = *span->next++;

        result |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            *value = result;
            return true;
        }
    }
    return false;
}

bool vrt_take_varint(struct byte_span *span, uint64_t *value)
{
    return take_varint(span, value);
}

/* Takes a length and that many bytes. */
static inline bool take_span(struct byte_span *span, struct byte_span *taken)
{
    uint64_t length;

    if (!take_varint(span, &length) || length > (uint64_t)(span->end - span->next))
        return false;
    *taken = (struct byte_span){span->next, span->next + length};
    span->next = taken->end;
    return true;
}

static bool take_fields(struct byte_span payload, const uint8_t *types, const uint64_t *largest,
                        struct vrt_record *record)
{
    memset(record->fields, 0, sizeof record->fields);
    for (int i = 0; i < VRT_MAX_FIELDS && payload.next < payload.end; i++) {
        if (!take_varint(&payload, &record->fields[i]) || record->fields[i] > largest[types[i]])
            return false;
    }
    return true;
}

static bool within_limits(const struct tables *tables)
{
    size_t total = tables->strings.count + tables->properties.count + tables->modules.count +
                   tables->frames.count + tables->stacks.count + tables->symbols.count +
                   tables->threads.count + probed_count(&tables->probed);

    return total <= MOST_DEFINITIONS && tables->devices.count <= MOST_DEVICES + 1 &&
           tables->pools.count <= MOST_POOLS + 1;
}

bool vrt_decode_definitions(struct byte_span body, struct tables *tables, int64_t *budget)
{
    const int64_t entry_bytes = 40;
    static const uint8_t untyped[VRT_MAX_FIELDS] = {ANY};
    static const uint64_t largest[FIELD_TYPES] = {[ANY] = UINT64_MAX};

    while (body.next < body.end) {
        struct vrt_record record = {.kind = *body.next++};
        struct byte_span payload;

        if (!take_span(&body, &payload))
            return false;
        if (record.kind == VRT_STRING) {
            size_t length = (size_t)(payload.end - payload.next);

            if (length > VRT_MAX_STRING_BYTES)
                return false;
            tables_add_string(tables, (const char *)payload.next, length);
        } else if (record.kind >= VRT_PROPERTY && record.kind <= VRT_LAST_DEFINITION) {
            if (!take_fields(payload, untyped, largest, &record) || !tables_define(tables, &record))
                return false;
        }
        *budget -= record.kind == VRT_STACK ? (int64_t)sizeof(struct stack)
                                            : entry_bytes + (payload.end - payload.next);
        if (*budget < 0 || !within_limits(tables))
            return false;
    }
    return true;
}

bool event_decoder_begin(struct event_decoder *decoder, struct byte_span body)
{
    *decoder = (struct event_decoder){0};
    if (!take_varint(&body, &decoder->time) || !take_span(&body, &decoder->records))
        return false;
    decoder->times = body;
    return true;
}

/* Makes a block's first field its address. */
static inline bool resolve_address(struct event_decoder *decoder, struct vrt_record *event)
{
    const uint64_t code = event->fields[0], number = code >> 1;
    uint64_t *recent = decoder->recent, count = decoder->recent_count, address;

    if (!recent) {
        event->fields[0] = decoder->address += vrt_unzigzag(code);
        return true;
    }
    if (!(code & 1))
        address = (decoder->address + vrt_unzigzag(number)) & VRT_ADDRESS_MASK;
    else if (number < count && number < VRT_RECENT_ADDRESSES)
        address = recent[(count - 1 - number) % VRT_RECENT_ADDRESSES];
    else
        return false;
    event->fields[0] = decoder->address = recent[count++ % VRT_RECENT_ADDRESSES] = address;
    if (event->kind == VRT_BLOCK_ALLOC)
        recent[count++ % VRT_RECENT_ADDRESSES] = vrt_block_end(address, &event->block_alloc);
    decoder->recent_count = count;
    return true;
}

static inline bool resolve_layer(struct event_decoder *decoder, const uint64_t *largest,
                                 struct vrt_block_alloc *block)
{
    block->layer = decoder->layer += vrt_unzigzag(block->layer);
    return block->layer <= largest[LAYER];
}

/* Leaves the kind 0 for a record that this version does not know. */
static bool take_event(struct event_decoder *decoder, const uint64_t *largest,
                       struct vrt_record *event)
{
    uint8_t kind = *decoder->records.next++;
    struct byte_span payload;
    uint64_t difference;

    if (!take_span(&decoder->records, &payload) || !take_varint(&decoder->times, &difference))
        return false;
    decoder->time += vrt_unzigzag(difference);
    event->kind = shapes[kind].known ? kind : 0;
    if (!event->kind)
        return true;
    if (decoder->time > LATEST_TIME || !take_fields(payload, shapes[kind].fields, largest, event))
        return false;
    if (kind == VRT_SWITCH_THREAD)
        decoder->thread = (uint32_t)event->switch_thread.thread;
    event->time = decoder->time;
    event->thread = decoder->thread;
    if (kind == VRT_BLOCK_ALLOC && !resolve_layer(decoder, largest, &event->block_alloc))
        return false;
    return !vrt_is_block_kind(kind) || resolve_address(decoder, event);
}

/* Reads a varint of at most eight bytes, all of which must be readable. Of a longer one it reads
 * eight, and makes `*is_long` true. */
static inline uint64_t take_word(const uint8_t **next, bool *is_long)
{
    const uint8_t *bytes = *next;
    uint64_t word;

    if (bytes[0] < 0x80)
        return *(*next)++;
    if (bytes[1] < 0x80) {
        *next += 2;
        return (bytes[0] & 0x7fU) | (uint64_t)bytes[1] << 7;
    }
    memcpy(&word, bytes, sizeof word);

    const uint64_t last_bytes = ~word & 0x8080808080808080;
    *is_long |= !last_bytes;
    *next += __builtin_ctzll(last_bytes | (uint64_t)1 << 63) / 8 + 1;
    word &= (last_bytes ^ (last_bytes - 1)) & 0x7f7f7f7f7f7f7f7f;
    word = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1;
    word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
    return (word & 0x0fffffff) | word >> 32 << 28;
}

/* Nearly all events are a block's or a count of launches, with no field that is long or new. This
 * takes such an event with one check of the bounds, and leaves anything else to take_event. */
static inline bool take_usual_event(struct event_decoder *decoder, const uint64_t *largest,
                                    struct vrt_record *event)
{
    const ptrdiff_t word = sizeof(uint64_t), most_fields = VRT_MAX_FIELDS;
    const uint8_t *record = decoder->records.next, *times = decoder->times.next;
    struct vrt_block_alloc *block = &event->block_alloc;
    bool is_odd = false;

    if (decoder->records.end - record < 2 + most_fields * word || decoder->times.end - times < word)
        return false;

    const uint8_t kind = record[0], *next = record + 2;
    const ptrdiff_t length = 2 + record[1];
    const uint64_t time = decoder->time + vrt_unzigzag(take_word(&times, &is_odd));

    memset(event->fields, 0, sizeof event->fields);
    event->fields[0] = take_word(&next, &is_odd);
    if (vrt_is_block_kind(kind)) {
        block->pool = take_word(&next, &is_odd);
        if (next - record < length)
            block->stack = take_word(&next, &is_odd);
        if (kind == VRT_BLOCK_ALLOC) {
            block->requested = take_word(&next, &is_odd);
            if (next - record < length)
                block->rounding = take_word(&next, &is_odd);
            if (next - record < length)
                block->stream = take_word(&next, &is_odd);
            /* Only a checkpoint has a serial. */
            if (next - record < length) {
                is_odd |= *next++ != 0;
                block->layer = take_word(&next, &is_odd);
            }
            if (next - record < length)
                block->shape = take_word(&next, &is_odd);
            block->layer = decoder->layer + vrt_unzigzag(block->layer);
            is_odd |= block->layer > largest[LAYER] || block->shape > largest[STRING];
            is_odd |= (block->requested | block->rounding) > LARGEST_SIZE;
        }
        if (block->pool > largest[POOL] || block->stack > largest[STACK])
            return false;
    } else if (kind != VRT_LAUNCHES || event->launches.count > LARGEST_SIZE) {
        return false;
    }
    event->kind = kind;
    if (is_odd || next - record != length || time > LATEST_TIME ||
        (kind != VRT_LAUNCHES && !resolve_address(decoder, event)))
        return false;
    if (kind == VRT_BLOCK_ALLOC)
        decoder->layer = block->layer;
    event->time = decoder->time = time;
    event->thread = decoder->thread;
    decoder->records.next = record + length;
    decoder->times.next = times;
    return true;
}

size_t event_decoder_read(struct event_decoder *restrict decoder, const struct tables *tables,
                          struct vrt_record *restrict events, size_t most)
{
    const uint64_t largest[FIELD_TYPES] = {
        [ANY] = UINT64_MAX,
        [STRING] = tables->strings.count - 1,
        [STACK] = tables->stacks.count - 1,
        [THREAD] = tables->threads.count - 1,
        [DEVICE] = tables->devices.count - 1,
        [POOL] = tables->pools.count - 1,
        [LAYER] = tables->probed.layers.count - 1,
        [SIZE] = LARGEST_SIZE,
    };
    struct vrt_record *event = events, *end = events + most;

    decoder->skipped = 0;
    while (event < end && event_decoder_has_more(decoder)) {
        while (event < end && take_usual_event(decoder, largest, event))
            event++;
        if (event == end || !event_decoder_has_more(decoder))
            break;
        if (!take_event(decoder, largest, event)) {
            decoder->failed = true;
        } else if (!event->kind) {
            decoder->skipped++;
            end--;
        } else if (event->kind != VRT_SWITCH_THREAD) {
            event++;
        }
    }
    return (size_t)(event - events);
}
