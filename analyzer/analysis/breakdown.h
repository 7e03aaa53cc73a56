/* What a device's memory was made of at the fullest moment of each point of a timeline. */
#ifndef VRAMTRACE_ANALYSIS_BREAKDOWN_H
#define VRAMTRACE_ANALYSIS_BREAKDOWN_H

#include "analysis/timeline.h"

struct slice {
    int64_t time; /* Or UNKNOWN. */
    struct ledger ledger;
    int64_t categories[CATEGORIES]; /* They add up to the point's allocated bytes. */
};

struct breakdown {
    bool has_pool;
    ARRAY(struct slice) slices;   /* One for each point. Those in a gap mean nothing. */
    ARRAY(struct scene *) scenes; /* The fullest moment of each of some equal stretches. */
};

/* Reads the trace once, and keeps at most `scenes` scenes. */
struct breakdown breakdown_of(struct survey *survey, const struct device_summary *device,
                              const struct timeline *timeline, size_t scenes);
void breakdown_free(struct breakdown *breakdown);

#endif
