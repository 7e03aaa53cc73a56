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

static inline uint8_t *vrt_put_fields(uint8_t *out, uint32_t kind, const uint64_t *fields,
                                      int count)
{
    uint8_t *end = out + 2;

    while (count > 0 && fields[count - 1] == 0)
        count--;
    for (int i = 0; i < count; i++)
        end = vrt_put_varint(end, fields[i]);
    out[0] = (uint8_t)kind;
    out[1] = (uint8_t)(end - out - 2);
    return end;
}

/* For any record but a block's. */
static inline uint8_t *vrt_put_record(uint8_t *out, const struct vrt_record *record)
{
    return vrt_put_fields(out, record->kind, record->fields, VRT_MAX_FIELDS);
}

/* For a block's event, whose address is stored as `code`. `last_layer` starts each chunk at 0. */
static inline uint8_t *vrt_put_block(uint8_t *out, const struct vrt_record *event, uint64_t code,
                                     uint64_t *last_layer)
{
    const struct vrt_block_alloc *block = &event->block_alloc;

    if (event->kind != VRT_BLOCK_ALLOC)
        return vrt_put_fields(out, event->kind, (uint64_t[]){code, block->pool, block->stack}, 3);

    const uint64_t fields[] = {
        code,
        block->pool,
        block->stack,
        block->requested,
        block->rounding,
        block->stream,
        block->serial,
        vrt_zigzag(block->layer - *last_layer),
        block->shape,
    };
    *last_layer = block->layer;
    return vrt_put_fields(out, event->kind, fields, VRT_MAX_FIELDS);
}

/* What the blocks of a chunk are coded against. Each chunk starts with zeros. */
struct vrt_last_block {
    uint64_t address, layer;
};

/* For any event, in a chunk that does not have short ones. */
static inline uint8_t *vrt_put_event(uint8_t *out, const struct vrt_record *event,
                                     struct vrt_last_block *last)
{
    if (!vrt_is_block_kind(event->kind))
        return vrt_put_record(out, event);

    const uint64_t code = vrt_zigzag(event->fields[0] - last->address);
    last->address = event->fields[0];
    return vrt_put_block(out, event, code, &last->layer);
}

#endif
