#include "writer/definitions.h"

#include <inttypes.h>
#include <stdio.h>

#include "support/hash.h"
#include "support/lock.h"
#include "support/memory.h"
#include "support/process.h"
#include "support/table.h"
#include "writer/journal.h"

/* A program that generates code has no end of stacks. Forgetting them costs only repeats in the
 * trace, and keeps each table within 4 MiB. */
#define MOST_REMEMBERED 190000

#define CHUNK_BYTES ((size_t)128 << 10)

/* Reached only while the file cannot be written. Events then lose their stacks. */
#define MOST_WAITING_CHUNKS 64

static PER_PROCESS struct {
    struct chunk *oldest;
    struct chunk *newest;
    size_t waiting_chunks;
    uint32_t counts[VRT_LAST_DEFINITION + 1];
    struct table by_content;
    struct table stacks;
} definitions;

/* The end of the newest chunk, with room for `size` bytes. */
static uint8_t *room_for(size_t size)
{
    struct chunk *chunk = definitions.newest;

    if (tracer_is_locked_out())
        return NULL;
    if (chunk && chunk->size + size <= CHUNK_BYTES)
        return chunk->data + chunk->size;
    if (definitions.waiting_chunks >= MOST_WAITING_CHUNKS ||
        !(chunk = memory_zeroed(1, sizeof *chunk + CHUNK_BYTES)))
        return NULL;
    *chunk = (struct chunk){.kind = VRT_CHUNK_DEFINITIONS};
    *(definitions.newest ? &definitions.newest->next : &definitions.oldest) = chunk;
    definitions.newest = chunk;
    definitions.waiting_chunks++;
    return vrt_put_varint(chunk->data, VRT_CHUNK_DEFINITIONS);
}

static uint32_t commit(uint32_t kind, const uint8_t *start, const uint8_t *end)
{
    journal_add_definition(start, (size_t)(end - start));
    definitions.newest->size = (size_t)(end - definitions.newest->data);
    return ++definitions.counts[kind];
}

static uint32_t *remembered_id(struct table *table, uint64_t key)
{
    return table_add_or_forget(table, key, sizeof(uint32_t), MOST_REMEMBERED);
}

uint32_t define(const struct vrt_record *record)
{
    uint8_t *out = room_for(VRT_MAX_RECORD_BYTES);

    return out ? commit(record->kind, out, vrt_put_record(out, record)) : 0;
}

uint32_t define_once(const struct vrt_record *record)
{
    uint64_t key = hash_key(record->fields, sizeof record->fields, (uint64_t)2 * record->kind);
    uint32_t *id = remembered_id(&definitions.by_content, key);

    if (id && !*id)
        *id = define(record);
    return id ? *id : 0;
}

uint32_t define_string(const char *text)
{
    size_t length = strnlen(text, VRT_MAX_STRING_BYTES);
    uint32_t *id = remembered_id(&definitions.by_content, hash_key(text, length, 0));

    if (id && !*id) {
        uint8_t *out = room_for(VRT_STRING_OVERHEAD_BYTES + length);

        if (out)
            *id = commit(VRT_STRING, out, vrt_put_string(out, text, length));
    }
    return id ? *id : 0;
}

uint32_t define_stack(uint32_t frame, uint32_t parent)
{
    uint32_t *id =
        frame ? remembered_id(&definitions.stacks, (uint64_t)parent << 32 | frame) : NULL;

    if (id && !*id) {
        uint32_t distance = definitions.counts[VRT_STACK] + 1 - parent;

        *id = define(&(struct vrt_record){VRT_STACK, .stack = {frame, distance}});
    }
    return id ? *id : 0;
}

uint32_t define_number(uint64_t value)
{
    char text[24];

    snprintf(text, sizeof text, "%" PRIu64, value);
    return define_string(text);
}

static void define_property_as(const char *key, uint32_t value)
{
    define(&(struct vrt_record){VRT_PROPERTY, .property = {define_string(key), value}});
}

void define_property(const char *key, const char *value)
{
    define_property_as(key, define_string(value));
}

void define_number_property(const char *key, uint64_t value)
{
    define_property_as(key, define_number(value));
}

struct chunk *definitions_take(bool *is_newest)
{
    struct chunk *chunk = definitions.oldest;

    *is_newest = chunk == definitions.newest;
    if (!chunk)
        return NULL;
    definitions.oldest = chunk->next;
    definitions.waiting_chunks--;
    if (!chunk->next)
        definitions.newest = NULL;
    chunk->next = NULL;
    return chunk;
}
