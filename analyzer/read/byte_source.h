/* A file's bytes in order, in constant memory. On the way gzip and zstd are unpacked, and text with
 * a byte order mark becomes UTF-8. */
#ifndef VRAMTRACE_READ_BYTE_SOURCE_H
#define VRAMTRACE_READ_BYTE_SOURCE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BYTE_SOURCE_CAPACITY ((size_t)128 << 10)
#define INPUT_HEAD_BYTES 4096 /* A file is told by so much of its start. */

struct byte_source {
    const uint8_t *next, *end; /* The caller advances `next`. */
    /* Why the bytes stopped early, as words that follow the file's name; or NULL. */
    const char *problem;
    bool is_packed;
    const char *encoding; /* What the text was converted from, or NULL. */
};

/* Reads from the file's start, and leaves the descriptor's position alone. `name` is for the
 * progress line, and may be NULL. */
struct byte_source *byte_source_open(int descriptor, const char *name);

/* Decodes the base64 at `text`'s position, up to the next '"'. Takes `text` over. */
struct byte_source *byte_source_decode_base64(struct byte_source *text);
void byte_source_close(struct byte_source *source);

/* How much of the file itself has been used, against which a reader can judge its own memory. */
uint64_t byte_source_file_position(const struct byte_source *source);

bool byte_source_refill(struct byte_source *source, size_t wanted);

static inline size_t byte_source_available(const struct byte_source *source)
{
    return (size_t)(source->end - source->next);
}

/* Makes `wanted` bytes available, at most the capacity. False if there are fewer left. */
static inline bool byte_source_need(struct byte_source *source, size_t wanted)
{
    return byte_source_available(source) >= wanted || byte_source_refill(source, wanted);
}

/* Makes a head available, and returns its length. */
static inline size_t byte_source_head(struct byte_source *source)
{
    return byte_source_need(source, INPUT_HEAD_BYTES) ? INPUT_HEAD_BYTES
                                                      : byte_source_available(source);
}

#endif
