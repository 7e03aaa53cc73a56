/* How a program that serves a model divides a device at one moment. */
#ifndef VRAMTRACE_ANALYSIS_SERVING_H
#define VRAMTRACE_ANALYSIS_SERVING_H

#include "analysis/ooms.h"

/* Any figure but the first three may be UNKNOWN. */
struct serving {
    const struct framework *framework; /* It has an engine. NULL if nothing is served. */
    int64_t weights, cache;
    int64_t activations;
    bool
        is_planned; /* The activations and the graphs are what the engine measured as it started. */
    int64_t graphs;

    int64_t tokens, token_bytes; /* Of the cache, on this device. */
    int64_t sequences;           /* That share those tokens, where the cache's shape tells. */
    const char *cache_type;      /* Or NULL. */

    /* The engine's settings. */
    int64_t request_tokens, most_sequences, budget, card;
    bool is_eager;
};

struct serving serving_at(const struct moment *moment, struct sites *sites);

/* With the request that failed, as if it had been served. */
struct serving serving_at_oom(const struct oom *oom, struct sites *sites);

/* How many of the longest requests fit in the cache at once, or UNKNOWN. */
int64_t serving_requests(const struct serving *serving);

/* Its share of the card, or 0 if that is not known. */
double serving_share(const struct serving *serving);

#endif
