/* A process's remains, sorted into the program's own faults and what is not held against it. */
#ifndef VRAMTRACE_ANALYSIS_EXIT_EXIT_CHECK_H
#define VRAMTRACE_ANALYSIS_EXIT_EXIT_CHECK_H

#include "analysis/exit/suppressions.h"
#include "analysis/results.h"

typedef ARRAY(struct remnant) remnant_list;

/* One site's blocks of one device and kind of memory. */
struct unfreed {
    struct remnant total; /* With the stack of its largest part. */
    remnant_list paths;   /* By the program's calls that led to the site, largest first. */
};

typedef ARRAY(struct unfreed) unfreed_list;

struct exit_totals {
    int64_t bytes, blocks, bad_frees;
};

struct exit_check {
    struct results *results;
    unfreed_list unfreed, kept_apart; /* Largest first. The latter have an owner. */
    ARRAY(struct held_pool) caches;
    ARRAY(struct vrt_bad_free) bad_frees;
    struct exit_totals faults, suppressed;
    bool *is_used; /* For each suppression. */
};

/* `suppressions` may be NULL. */
struct exit_check exit_check_of(struct results *results, const suppression_list *suppressions);
void exit_check_free(struct exit_check *check);

/* For other commands to point out. A program that died of an OOM had no chance to clean up. */
struct exit_totals exit_faults_to_mention(struct results *results);

static inline void exit_totals_add(struct exit_totals *totals, struct exit_totals more)
{
    *totals = (struct exit_totals){figure_sum(totals->bytes, more.bytes),
                                   figure_sum(totals->blocks, more.blocks),
                                   figure_sum(totals->bad_frees, more.bad_frees)};
}

/* 0 for host memory, and for an address that is nobody's. */
static inline uint32_t bad_free_device(const struct vrt_bad_free *bad)
{
    return vrt_is_on_host(bad->memory) ? 0 : (uint32_t)bad->device;
}

/* Walks the program's own calls, outwards from the one that called the site's function. */
struct caller_walk {
    struct sites *sites;
    struct stack_walk frames;
    uint64_t site;
    bool is_past_site;
};

struct caller_walk caller_walk_begin(struct sites *sites, uint32_t stack);
bool caller_walk_next(struct caller_walk *walk, struct location *location);

const char *memory_name(uint64_t memory); /* device, managed, pinned... */
const char *bad_free_name(uint64_t kind); /* double, unknown_address... */

#endif
