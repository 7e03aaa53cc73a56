/* Reduces stacks to what tells one part of a loop's body from another.
 *
 * A path is a stack's Python frames and the user's native ones. It stops at the outermost call of a
 * model or of backward(), so that the layers' loop is never taken for the main one. */
#ifndef VRAMTRACE_ANALYSIS_STEPS_CALL_PATHS_H
#define VRAMTRACE_ANALYSIS_STEPS_CALL_PATHS_H

#include "analysis/sites.h"

enum role { ROLE_OTHER, ROLE_BUILDING, ROLE_MODEL, ROLE_BACKWARD, ROLE_OPTIMIZER };

struct call_path {
    uint64_t key;
    uint64_t signature; /* Of the whole stack, less the interpreter's frames, which vary. */
    uint32_t id;        /* Small, and from 1; 0 until it is asked for. */
    uint8_t role;
    bool has_python, in_model;
    bool in_side_thread; /* Such as a prefetcher, which runs at its own pace. */
};

struct call_paths {
    struct sites *sites;
    ARRAY(struct call_path) by_stack;
    struct map ids;
};

const struct call_path *call_paths_study(struct call_paths *paths, uint32_t stack);

/* Valid until the next call. */
static inline const struct call_path *call_path_of(struct call_paths *paths, uint32_t stack)
{
    bool is_ready = stack < paths->by_stack.count && paths->by_stack.items[stack].id;

    return is_ready ? &paths->by_stack.items[stack] : call_paths_study(paths, stack);
}

void call_paths_free(struct call_paths *paths);

#endif
