/* Chunks of the trace, from their first record until the writer compresses them. */
#ifndef VRAMTRACE_WRITER_CHUNK_H
#define VRAMTRACE_WRITER_CHUNK_H

#include <stdbool.h>

#include "writer/recent_addresses.h"

struct bytes {
    uint8_t *data;
    size_t size;
    size_t capacity;
};

/* Makes room for `more` bytes past the end. Returns false if memory has run out. */
bool bytes_reserve(struct bytes *bytes, size_t more);
void bytes_free(struct bytes *bytes);

/* What the writer needs to know of a run of events, even after dropping them. */
struct event_summary {
    uint64_t events;
    uint64_t first_time;
    uint64_t last_time;
    uint64_t last_serial; /* Of the last chunk. They are numbered from 1. */
    bool has_oom;
    bool has_new_oom; /* The first at its stack. */
    bool has_peak;
};

void event_summary_extend(struct event_summary *summary, const struct event_summary *later);

struct chunk {
    struct chunk *next;
    enum vrt_chunk_kind kind;
    struct event_summary summary;
    size_t size; /* 0 for events that were dropped. */
    uint8_t data[];
};

/* Builds an events chunk or a checkpoint. A zeroed builder is empty. */
struct chunk_builder {
    struct bytes records;
    struct bytes times;
    struct event_summary summary;
    struct recent_addresses *recent; /* The owner's to set, for short events. */
    struct vrt_last_block last;
    uint32_t thread;
    bool damaged; /* Memory ran out, so the chunk will count as dropped. */
};

void chunk_builder_add(struct chunk_builder *builder, const struct vrt_record *record);

/* Empties the builder into a chunk, for the caller to free. Only a checkpoint needs a time. Returns
 * NULL if there is no memory even for the summary, which the builder then keeps. */
struct chunk *chunk_builder_finish(struct chunk_builder *builder, enum vrt_chunk_kind kind,
                                   uint64_t checkpoint_time);
void chunk_builder_free(struct chunk_builder *builder);

/* A chunk that says that these events are missing. NULL if memory has run out. */
struct chunk *chunk_for_gap(enum vrt_gap_reason reason, const struct event_summary *missing);

#endif
