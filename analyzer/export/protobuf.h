/* Builds a protocol buffer message in memory. A zeroed one is empty. */
#ifndef VRAMTRACE_EXPORT_PROTOBUF_H
#define VRAMTRACE_EXPORT_PROTOBUF_H

#include "trace_encoding.h"
#include "util/array.h"

typedef ARRAY(uint8_t) protobuf;

enum protobuf_wire_type { PROTOBUF_VARINT = 0, PROTOBUF_BYTES = 2 };

static inline void protobuf_varint(protobuf *message, uint64_t value)
{
    array_reserve(message, message->count + VRT_MAX_VARINT_BYTES);
    message->count =
        (size_t)(vrt_put_varint(message->items + message->count, value) - message->items);
}

static inline void protobuf_number(protobuf *message, uint64_t field, uint64_t value)
{
    protobuf_varint(message, field << 3 | PROTOBUF_VARINT);
    protobuf_varint(message, value);
}

static inline void protobuf_bytes(protobuf *message, uint64_t field, const void *bytes,
                                  size_t length)
{
    protobuf_varint(message, field << 3 | PROTOBUF_BYTES);
    protobuf_varint(message, length);
    array_reserve(message, message->count + length);
    if (length)
        memcpy(message->items + message->count, bytes, length);
    message->count += length;
}

/* Frees `inner`. */
static inline void protobuf_nest(protobuf *message, uint64_t field, protobuf *inner)
{
    protobuf_bytes(message, field, inner->items, inner->count);
    array_free(inner);
}

#endif
