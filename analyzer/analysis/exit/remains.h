/* What a process left behind: the memory that it never freed, and the frees that went wrong. */
#ifndef VRAMTRACE_ANALYSIS_EXIT_REMAINS_H
#define VRAMTRACE_ANALYSIS_EXIT_REMAINS_H

#include "analysis/category.h"

/* The blocks of one stack, device and kind of memory. The host has device 0. */
struct remnant {
    uint32_t stack, device;
    uint8_t memory;
    int64_t bytes, requested, blocks;
    struct block example;
    enum category category;
    struct short_text owner; /* The library or framework that made them for itself, or "". */
};

/* A pool that still has memory reserved. A framework's blocks count here, and are no remnants. */
struct held_pool {
    const char *name;
    uint32_t device;
    int64_t bytes;
};

struct remains {
    bool has_exited;   /* If not, it has no remnants or caches: it might yet have freed them. */
    bool checks_frees; /* Its tracer recorded bad frees, and what ended with a context. */
    ARRAY(struct remnant) remnants;
    ARRAY(struct held_pool) caches;
    ARRAY(struct vrt_bad_free) bad_frees; /* In the order in which they first happened. */

    ARRAY(struct vrt_abandoned) abandoned; /* Until they join the remnants. */
    struct map places;                     /* In those two lists, by subject. */
};

/* Needs to see every event that is not a block's. */
void remains_observe(struct remains *remains, const struct vrt_record *event);
void remains_finish(struct remains *remains, const struct model *model, struct phases *phases);
void remains_free(struct remains *remains);

#endif
