/* The calls that each thread of a profile is in, as a stack. */
#ifndef VRAMTRACE_READ_PROFILE_CALLS_H
#define VRAMTRACE_READ_PROFILE_CALLS_H

#include "read/profile/profile.h"

struct open_call {
    int64_t end;
    uint32_t callee, caller_line;
    uint32_t stack; /* Up to this call. */
    bool is_in_operator;
};

struct thread_calls {
    ARRAY(struct open_call) open;
    size_t with_stack; /* So many of them have their `stack`. */
};

/* A zeroed one has no calls. */
struct calls {
    ARRAY(struct thread_calls) threads;
    uint32_t backward_stack; /* Of the latest backward(), which autograd's threads go on from. */
    int64_t backward_end;
};

/* From an event's category and name. */
struct callee callee_of(struct tables *tables, const char *category, const char *name);

/* Adds the frame by which a stack shows a backward pass. */
uint32_t calls_add_backward(struct profile *profile, uint32_t stack);

/* Both are called in order of time. `id` is a thread's. */
void calls_enter(struct calls *calls, struct profile *profile, const struct row *span);
uint32_t calls_stack(struct calls *calls, struct profile *profile, int64_t id, int64_t time);

void calls_free(struct calls *calls);

#endif
