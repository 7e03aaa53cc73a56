/* What grows on one device, or in the host's pinned memory, from step to step. */
#ifndef VRAMTRACE_ANALYSIS_LEAKS_LEAKS_H
#define VRAMTRACE_ANALYSIS_LEAKS_LEAKS_H

#include "analysis/leaks/step_totals.h"

#define LEAKS_LEAST_STEPS 5

enum leak_kind {
    LEAK_KEPT_BLOCKS,   /* Ever more blocks, as in a list or after a forgotten free. */
    LEAK_GROWING_BLOCK, /* As many blocks as before, but ever larger. */
    LEAK_SAWTOOTH,      /* Blocks pile up, and are then freed all at once. */
    LEAK_PRIVATE_POOLS, /* Ever more graphs' pools, whether or not they hold anything. */
};

struct leak {
    enum leak_kind kind;
    uint64_t site_key, part_key;
    uint32_t stack;
    struct origin origin;   /* Of its largest part. */
    share_list kept_by;     /* Largest first, at the survey that saw the most of it. */
    int64_t largest_rate;   /* Of one part. */
    int64_t bytes_per_step; /* For a sawtooth, while it climbs. */

    /* The evidence: what it held at the end of one step, and at the end of another. */
    int64_t first_step, last_step;
    int64_t first_bytes, last_bytes, first_blocks, last_blocks; /* Blocks may be UNKNOWN. */
    int64_t interval;   /* Steps from one rise to the next. */
    int64_t mass_frees; /* Of a sawtooth. */

    const struct framework *framework;
    uint8_t memory;     /* enum vrt_memory */
    bool is_collected;  /* Freed by Python's cycle collector. */
    bool is_afterwards; /* In a loop that follows the main one, whose steps these are. */
    bool is_estimated;  /* Found across a gap, whose steps are taken to allocate equally often. */
    bool is_in_private_pool, is_of_passing_code;
    int64_t
        final_bytes; /* Where its container has a bound: an estimate of what it holds when full. */
};

typedef ARRAY(struct leak) leak_list;

void leak_list_free(leak_list *list);

/* Reserved memory that grows faster than what is allocated. */
struct creep {
    bool is_found;
    int64_t first_step, last_step;
    int64_t first_reserved, last_reserved, first_allocated, last_allocated; /* Peaks until then. */
};

struct leaks {
    uint32_t device;
    int64_t first_step, last_step; /* That were compared. */
    bool has_enough_steps;
    bool gap_may_hide_leak;
    leak_list list;    /* Largest first. */
    leak_list filling; /* What grows only until its container is full, and so is no leak. */
    struct map places; /* During the search: where in the list each leak is, plus 1. */
    struct creep creep;
    bool ran_out;
    int64_t room;            /* The least that was left to allocate, or UNKNOWN. */
    int64_t steps_until_oom; /* An upper estimate; 0 if it ran out, UNKNOWN if nothing tells. */
};

/* What the passes gather. Those that were not taken have no samples. */
struct leak_search {
    struct sites *sites;
    struct leaks leaks;
    struct step_totals main, survivors;
    struct step_totals later; /* In a loop after the last step, such as a final evaluation. */
};

void leak_search_join(struct leak_search *search, struct pass *pass, struct sites *sites,
                      const struct steps *steps, uint32_t device);
void leak_search_join_later(struct leak_search *search, struct pass *pass, struct sites *sites,
                            const struct steps *later_steps, uint32_t device);

/* Frees the search. */
struct leaks leak_search_finish(struct leak_search *search, const struct steps *steps,
                                const struct steps *later_steps);
void leaks_free(struct leaks *leaks);

#endif
