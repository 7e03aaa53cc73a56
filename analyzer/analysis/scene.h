/* A moment with its meaning: what each block is for, and which idle bytes it strands. */
#ifndef VRAMTRACE_ANALYSIS_SCENE_H
#define VRAMTRACE_ANALYSIS_SCENE_H

#include "analysis/category.h"
#include "analysis/layout.h"

/* The term of the ledger that a claim counts towards. */
enum term { TERM_ALLOCATED, TERM_PENDING, TERM_DIRECT, TERM_MANAGED, TERM_STRANDED, TERM_NONE };

/* One for each block of the moment, in the same order, and then one for each segment that a private
 * pool keeps. Their `strands` add up to the ledger's stranded bytes. */
struct claim {
    const struct block *block; /* NULL for a private pool's segment. */
    uint32_t stack;
    enum term term;
    enum category category;
    int64_t strands;
};

/* Why idle bytes could not serve the scene's request. Together they are all the idle bytes. */
enum idle_kind { IDLE_SPLIT, IDLE_OTHER_STREAM, IDLE_PRIVATE_POOL, IDLE_PENDING, IDLE_KINDS };

/* Where a block was wanted. */
struct placement {
    uint32_t pool;
    uint64_t stream, private_pool;
    bool is_small; /* For PyTorch's pool of small blocks. */
};

struct scene {
    struct moment moment;
    struct layout layout;
    ARRAY(struct claim) claims;
    bool has_pool; /* Without one, direct allocations are the allocated ones. */
    int64_t categories[CATEGORIES], requested_by_category[CATEGORIES]; /* Of the allocated bytes. */
    int64_t idle[IDLE_KINDS];
    uint32_t idle_stacks[IDLE_KINDS]; /* That made the segment or block with the most of each. */
    int64_t largest_usable_hole;      /* Or UNKNOWN. */
    int64_t stranded_segments;
};

/* `failed` is the request that failed at this moment, or NULL. */
struct scene *scene_create(const struct bookmark *bookmark, struct habits *habits,
                           const struct placement *failed);
void scene_destroy(struct scene *scene); /* Accepts NULL. */

bool scene_counts_as(const struct scene *scene, const struct claim *claim, enum term term);
int64_t scene_allocated(const struct scene *scene);

/* Whether the allocator would put such a block in the span, given a hole that is large enough. */
bool span_serves(const struct span *span, const struct placement *wanted);

/* For a device whose pools are all closed. */
void scene_forget_use(struct scene *scene);

#endif
