/* Turns the bytes of an unpacked chunk into records, and refuses any that make no sense. */
#ifndef VRAMTRACE_READ_VRT_DECODE_H
#define VRAMTRACE_READ_VRT_DECODE_H

#include "read/tables.h"

/* No card comes near this, and sums of millions of such sizes still fit an int64_t. */
#define LARGEST_SIZE ((uint64_t)1 << 44)
#define LATEST_TIME ((uint64_t)1 << 60)
#define MOST_DEVICES 1024
#define MOST_POOLS 65535
#define MOST_DEFINITIONS 50000000
/* The memory that definitions may take: this much, and more for each packed byte of theirs. */
#define FREE_DEFINITION_BYTES ((int64_t)64 << 20)
#define DEFINITION_BYTES_PER_BYTE 128

struct byte_span {
    const uint8_t *next, *end;
};

struct event_decoder {
    struct byte_span records, times;
    uint64_t time, address, layer;
    uint64_t *recent; /* For short events, the caller sets this to room for VRT_RECENT_ADDRESSES. */
    uint64_t recent_count;
    uint32_t thread;
    uint32_t skipped; /* Records of unknown kinds, in the latest read. */
    bool failed;
};

bool vrt_take_varint(struct byte_span *span, uint64_t *value);

/* `body` is what follows the chunk's kind, and a checkpoint's time. Definitions take their
 * memory out of `budget`, and are refused when it runs out. */
bool vrt_decode_definitions(struct byte_span body, struct tables *tables, int64_t *budget);
bool event_decoder_begin(struct event_decoder *decoder, struct byte_span body);

/* Returns how many events it wrote. Those and the skipped ones are at most `most`. */
size_t event_decoder_read(struct event_decoder *decoder, const struct tables *tables,
                          struct vrt_record *events, size_t most);

static inline bool event_decoder_has_more(const struct event_decoder *decoder)
{
    return !decoder->failed && decoder->records.next < decoder->records.end;
}

#endif
