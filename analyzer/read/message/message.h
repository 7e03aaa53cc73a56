/* Out-of-memory messages, from a paste or a whole log. They give figures and no events. */
#ifndef VRAMTRACE_READ_MESSAGE_MESSAGE_H
#define VRAMTRACE_READ_MESSAGE_MESSAGE_H

#include "read/message/formats.h"
#include "read/trace.h"

#define MOST_MESSAGES 1000
#define MOST_LISTED_PROCESSES 64
#define WRITER_BYTES 96

struct listed_process {
    int64_t pid, bytes;
};

struct oom_message {
    int64_t figures[FIGURE_COUNT]; /* As printed, or UNKNOWN. */
    struct listed_process processes[MOST_LISTED_PROCESSES];
    size_t process_count;
    const struct message_source *source;
    const struct message_format *format;
    uint32_t stack;            /* Of the Python traceback before it, in the trace's tables. */
    char writer[WRITER_BYTES]; /* The words of its prefix that never change. */
    int64_t rank;
    int64_t line;
    int64_t count; /* How often the log has it. */
};

typedef ARRAY(struct oom_message) message_list;

struct log {
    message_list messages; /* In the log's order, and at least one. */
    uint64_t sources_seen; /* A bit for each source that left a sign, by its place in the list. */
};

extern const struct input_format log_format;

const struct log *trace_log(const struct trace *trace); /* NULL for any other kind of input. */

/* What the program asked for, from its size or its shape; or UNKNOWN. */
int64_t message_request(const struct oom_message *message);

static inline bool message_has(const struct oom_message *message, enum message_figure figure)
{
    return is_known(message->figures[figure]);
}

static inline bool message_is_vague(const struct oom_message *message)
{
    return message->format->role >= FORMAT_VAGUE;
}

#endif
