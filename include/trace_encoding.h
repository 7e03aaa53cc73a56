/* Turns records into bytes, for everything that writes a trace. Each function returns the end of
 * what it wrote, and the caller provides the room. */
#ifndef VRAMTRACE_TRACE_ENCODING_H
#define VRAMTRACE_TRACE_ENCODING_H

#include <stddef.h>
#include <string.h>

#include "trace_format.h"

#define VRT_MAX_VARINT_BYTES 10
#define VRT_MAX_RECORD_BYTES (2 + VRT_MAX_FIELDS * VRT_MAX_VARINT_BYTES)
#define VRT_STRING_OVERHEAD_BYTES (1 + VRT_MAX_VARINT_BYTES)

_Static_assert(VRT_MAX_RECORD_BYTES - 2 < 0x80, "a record's length must fit one byte");

static inline uint64_t vrt_zigzag(uint64_t difference)
{
    return (difference << 1) ^ (0 - (difference >> 63));
}

static inline uint64_t vrt_unzigzag(uint64_t coded)
{
    return (coded >> 1) ^ (0 - (coded & 1));
}

static inline uint8_t *vrt_put_varint(uint8_t *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

static inline uint8_t *vrt_put_header(uint8_t *out)
{
    static const uint8_t signature[VRT_SIGNATURE_BYTES] = VRT_SIGNATURE;
    const uint8_t version[] = {VRT_VERSION, 0, 0, 0};

    memcpy(out, signature, sizeof signature);
    memcpy(out + VRT_SIGNATURE_BYTES, version, sizeof version);
    return out + VRT_HEADER_BYTES;
}

static inline uint8_t *vrt_put_string(uint8_t *out, const char *text, size_t length)
{
    *out++ = VRT_STRING;
    out = vrt_put_varint(out, length);
    memcpy(out, text, length);
    return out + length;
}

/* `last_address` starts each chunk at 0, and may be NULL for a definition. */
static inline uint8_t *vrt_put_record(uint8_t *out, const struct vrt_record *record,
                                      uint64_t *last_address)
{
    uint8_t *payload = out + 2;
    uint8_t *end = payload;
    int first = 0;
    int count = VRT_MAX_FIELDS;

    while (count > 0 && record->fields[count - 1] == 0)
        count--;
    if (last_address && vrt_is_block_kind(record->kind)) {
        end = vrt_put_varint(end, vrt_zigzag(record->fields[0] - *last_address));
        *last_address = record->fields[0];
        first = 1;
    }
    for (int i = first; i < count; i++)
        end = vrt_put_varint(end, record->fields[i]);
    out[0] = (uint8_t)record->kind;
    out[1] = (uint8_t)(end - payload);
    return end;
}

#endif
