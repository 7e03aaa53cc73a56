/* What PyTorch's profiler recorded, in a compact form.
 *
 * Its trace lists allocations and calls by thread, and not by time. chrome_trace.c collects both as
 * rows, and timelines.c does so for the files of export_memory_timeline(). reader.c then walks the
 * rows in order of time, with calls.c keeping each thread's stack. */
#ifndef VRAMTRACE_READ_PROFILE_PROFILE_H
#define VRAMTRACE_READ_PROFILE_PROFILE_H

#include "read/json/walk.h"
#include "read/profile/rows.h"
#include "read/stack_builder.h"

#define MOST_PROFILE_DEVICES 256
#define MOST_PROFILE_THREADS 4096
#define MOST_PROFILE_EVENTS 50000000

/* Times are in nanoseconds. A block from before the recording has a negative one. */
enum change_field {
    CHANGE_TIME,
    CHANGE_THREAD = 2, /* In a timeline, which has no threads, the block's stack. */
    CHANGE_DEVICE,
    CHANGE_ADDRESS, /* UNKNOWN for a request that failed. */
    CHANGE_BYTES,   /* Negative for a free. */
    CHANGE_ALLOCATED,
    CHANGE_RESERVED,
};

enum span_field {
    SPAN_TIME,
    SPAN_ORDER, /* Its negated duration, so that a caller comes before what it calls at once. */
    SPAN_THREAD,
    SPAN_CALLEE,
    SPAN_CALLER_LINE, /* Or 0. */
    SPAN_RANGE,       /* The id of a named range, negated for its end; or 0. */
};

enum callee_kind {
    CALLEE_UNSEEN, /* It is no frame, but it tells its caller's line. */
    CALLEE_PYTHON,
    CALLEE_OPERATOR,
    CALLEE_NODE, /* Of autograd's graph. */
    CALLEE_RANGE,
    CALLEE_BACKWARD, /* It waits while autograd's threads work. */
};

struct callee {
    enum callee_kind kind;
    uint32_t name, file, line; /* The first two are strings. */
};

struct profile {
    struct tables *tables;
    struct stack_builder stacks;
    struct rows changes, spans;
    ARRAY(struct callee) callees;
    struct {
        int64_t capacity;
        uint32_t name;
    } cards[MOST_PROFILE_DEVICES];
    int64_t base_time; /* What times count from, since 1970; or 0. */
    bool is_timeline, has_python, has_host_changes;
};

/* The errors' words follow the file's name. The rows up to an error are kept. */
bool chrome_trace_recognises(const uint8_t *head, size_t length);
bool chrome_trace_read(struct profile *profile, struct byte_source *source, struct error *error);

bool timeline_recognises(const uint8_t *head, size_t length);
bool timeline_read(struct profile *profile, struct byte_source *source, struct error *error);

bool profile_is_within_limits(const struct profile *profile, struct error *error);

#endif
