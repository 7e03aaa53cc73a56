/* One process's input, whatever its format: tables of definitions, and a stream of events that can
 * be read more than once. A trace shares nothing with another, so each may have its own thread. */
#ifndef VRAMTRACE_READ_TRACE_H
#define VRAMTRACE_READ_TRACE_H

#include "read/tables.h"
#include "util/error.h"
#include "util/sentences.h"

struct event_batch {
    const struct vrt_record *events; /* Valid until the next read. */
    size_t count;
    /* These records say what was already live, at the start or after a gap, as a checkpoint does.
     * They are not new allocations. */
    bool restated;
};

/* What an input cannot tell. */
enum trace_lack {
    TRACE_LACKS_HISTORY = 1, /* One state alone, so no peaks and no count of allocations. */
    TRACE_LACKS_TIMES = 2,   /* Every time is 0. */
    TRACE_LACKS_DRIVER = 4,  /* Pools alone, so direct allocations are unknown. */
    TRACE_LACKS_END = 8,     /* The format has no end record, so a missing one means nothing. */
    TRACE_LACKS_BLOCK_SIZES = 16, /* Some are inferred from the requests and their places. */
    TRACE_LACKS_REQUESTS = 32,    /* Only the blocks' rounded sizes are known. */
    TRACE_LACKS_RESERVED = 64,
    TRACE_LACKS_STACKS = 128, /* A block's site is only the name of its category. */
};

struct trace {
    char *path;
    int descriptor; /* Seekable, even where the input was a pipe. */
    const struct input_format *format;
    void *reader;                                        /* The format's own state. */
    const struct message_source *const *message_sources; /* Those that a log is searched for. */
    struct tables tables;
    unsigned lacks;
    bool damaged;           /* The events stop early, and a warning says where. */
    bool is_running;        /* Its process was still recording when it was last looked at. */
    bool has_last_events;   /* After a pass: it is sure that the process recorded no more. */
    bool growing;           /* Set by the caller: an unfinished tail is awaited, and no damage. */
    sentence_list warnings; /* For the user. Views show them. */
    const char *step_limit_warning; /* The one of them that says where --steps ended it, or NULL. */
};

/* A row of the table in trace.c. The first format that recognises a file's head reads it. */
struct input_format {
    const char *name;
    bool (*recognises)(const uint8_t *head, size_t length);
    /* Sets `reader` and `lacks`, and fills the tables. `close` follows even when it fails. */
    bool (*open)(struct trace *trace, struct error *error);
    bool (*read)(struct trace *trace, struct event_batch *batch); /* Both NULL without events. */
    void (*rewind)(struct trace *trace);
    void (*close)(struct trace *trace);
};

/* The path "-" is standard input. The tables are whole on return, unless the file still grows. */
struct trace *trace_open(const char *path, struct error *error);

/* Likewise, and reads text as a log of these sources' messages. The list ends with NULL. */
struct trace *trace_open_or_log(const char *path, const struct message_source *const *sources,
                                struct error *error);
void trace_close(struct trace *trace); /* Accepts NULL. */

/* By a plain file's start alone. NULL also for a pickle that shows no sign of being a snapshot. */
const struct input_format *trace_format_of(const char *path);

/* Removes the file, and what belongs to it. On failure, errno says why. */
bool trace_remove(const struct trace *trace);

/* False at the end. Where the file has grown since, another call goes on from there. */
bool trace_read(struct trace *trace, struct event_batch *batch);
void trace_rewind(struct trace *trace);

/* Adds a warning, unless an earlier pass gave the same one. */
void trace_warn(struct trace *trace, const char *format, ...) PRINTF_LIKE(2);

#endif
