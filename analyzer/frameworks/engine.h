/* The part of a descriptor that is for serving a model. */
#ifndef VRAMTRACE_FRAMEWORKS_ENGINE_H
#define VRAMTRACE_FRAMEWORKS_ENGINE_H

#include <stdbool.h>
#include <stdint.h>

/* A fix as the framework's users would make it. Without an action, it offers none. Without a
 * reason, the advice gives one from its figures. */
struct words {
    const char *action, *reason;
};

struct engine {
    uint32_t trait; /* Of the stacks that are its own. */
    /* Its users set its options, and write none of the code that allocates. It makes its whole
     * cache as it starts. */
    bool is_application;
    const char *activations; /* What it calls them. */
    const char *budget;      /* The option that is its share of the card, or NULL. */

    /* Each reason follows the figures. */
    struct words shorter_context, smaller_cache, smaller_batch, offload, smaller_model, no_graphs;
    struct words no_cache; /* For a model that fills one though it generates nothing. */
    /* For which `smaller_cache` helps. Without any, it always does. */
    const char *wide_cache_types[4];
};

#endif
