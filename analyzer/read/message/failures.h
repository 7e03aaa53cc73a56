/* One failure is often told several times, or in parts. This joins them, and counts repeats. */
#ifndef VRAMTRACE_READ_MESSAGE_FAILURES_H
#define VRAMTRACE_READ_MESSAGE_FAILURES_H

#include "read/message/message.h"

#define RECENT_FAILURES 1024

struct failures {
    message_list *messages;
    int64_t left_out; /* Beyond MOST_MESSAGES different ones. */
    struct failure {
        struct oom_message message;
        int64_t index; /* Of its line in the window. */
        bool is_bfc, is_echo;
    } recent[RECENT_FAILURES]; /* Those that a later part may still join. */
    size_t count;
    struct oom_message setting; /* What the rows that precede a failure have said. */
};

void failures_add(struct failures *failures, const struct oom_message *part, int64_t index);
void failures_finish(struct failures *failures);

/* Sets those that are still unknown, since later text may belong to something else. */
void message_take_figures(struct oom_message *message, const int64_t figures[FIGURE_COUNT]);

#endif
