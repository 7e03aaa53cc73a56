/* What a PyTorch snapshot says about its devices, in a compact form.
 *
 * A snapshot holds the allocator's final state and the events that led to it. extract.c takes both
 * from the pickle, rebuild.c walks back to the state before the first event, and reader.c hands
 * that state and the events out as records. */
#ifndef VRAMTRACE_READ_SNAPSHOT_HISTORY_H
#define VRAMTRACE_READ_SNAPSHOT_HISTORY_H

#include "read/pickle/pickle.h"
#include "read/pytorch_sizes.h"

struct snapshot_event {
    uint64_t time;
    uint64_t address; /* For an OOM, the device's free bytes; for a range, its id. */
    uint64_t size;    /* For a block, what was requested. */
    uint64_t block_size;
    uint32_t stack; /* For a range, its name. */
    uint32_t owner; /* An index in `owners`, for a segment. For the rest, the stream. */
    uint8_t kind;   /* An enum vrt_kind, or 0 for an event that is left out. */
    bool pending;   /* For a block of a state. */
};

typedef ARRAY(struct snapshot_event) event_list;

/* Whose a segment is. An event seldom tells all of this, so those of one segment share it. */
struct segment_owner {
    uint32_t stream, private_pool, flags;
    bool guessed; /* Whether it is in the small pool. */
};

struct device_history {
    uint32_t ordinal, pool;
    event_list state; /* Segments, then blocks: the final ones, and after rebuilding the first. */
    event_list events;
    ARRAY(struct segment_owner) owners;
    size_t entry_count; /* As the file has them. */
};

struct snapshot {
    ARRAY(struct device_history) devices;
    event_list ranges;
    struct pytorch_rounding rounding;
    int64_t max_split_size; /* Or UNKNOWN, for none. */
};

/* Defines the stacks and the properties in `tables`. The error's words follow the file's name. */
bool snapshot_extract(struct snapshot *snapshot, const struct pickle *pickle, struct tables *tables,
                      struct error *error);

struct rebuild_result {
    size_t contradictions; /* Events that the later state rules out, and that were left out. */
    size_t inferred_sizes;
    bool state_is_valid;
};

struct rebuild_result snapshot_rebuild(const struct snapshot *snapshot,
                                       struct device_history *device);

#endif
