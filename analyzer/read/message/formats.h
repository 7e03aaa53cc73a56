/* The out-of-memory messages that we know. pattern.h describes the patterns. */
#ifndef VRAMTRACE_READ_MESSAGE_FORMATS_H
#define VRAMTRACE_READ_MESSAGE_FORMATS_H

#include <stddef.h>

#include "read/message/message.h"

enum format_role {
    /* Starts a failure's message. */
    FORMAT_OPENS,
    /* The same, for the BFC allocator's own log, which its framework's error then restates. */
    FORMAT_OPENS_BFC,
    /* The same, where a paste has lost the start of that log. */
    FORMAT_RESUMES_BFC,
    /* The same, unless the BFC allocator has just logged a failure of that size. */
    FORMAT_RESTATES_BFC,
    /* Counts only where no better message stands near it. */
    FORMAT_VAGUE,
};

struct message_format {
    const char *opening; /* Its first two characters are plain text. */
    enum message_source source;
    enum format_role role;
    const char *const *details; /* Patterns that may follow, in any order, ended by NULL. */
};

extern const struct message_format message_formats[];
extern const size_t message_format_count;

#endif
