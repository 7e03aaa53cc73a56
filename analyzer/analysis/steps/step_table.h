/* What one device's memory did in each step, between steps, and in each named range. */
#ifndef VRAMTRACE_ANALYSIS_STEPS_STEP_TABLE_H
#define VRAMTRACE_ANALYSIS_STEPS_STEP_TABLE_H

#include "analysis/results.h"

struct extremes {
    int64_t floor;      /* The least that was in use, at the start or before any allocation. */
    int64_t peak, held; /* The most that was in use, and that was taken from the card. */
    int64_t allocations;
};

/* Any figure may be UNKNOWN. */
struct usage {
    int64_t microseconds;
    struct extremes pooled; /* Of allocated and reserved bytes. */
    struct extremes whole;  /* With the direct ones. */
    int64_t ooms;
    int64_t launches; /* Of the whole process. */
};

struct step_row {
    int64_t number;  /* Of the step; or, between steps, of the one before, which may be 0. */
    bool is_between; /* Set-up, a validation pass and the like. */
    bool is_cut;     /* By a gap. Such a row stays only for its OOMs. */
    uint64_t start_time;
    struct usage usage;
};

/* The part of a row in which the model reads prompts, or decodes. */
struct phase_row {
    size_t row;
    enum token_phase phase;
    int64_t passes; /* UNKNOWN where they go on across rows. */
    struct usage usage;
};

/* All the ranges of one name. Times and counts are sums. */
struct range_row {
    uint32_t name;
    int64_t count;
    size_t depth; /* How many others were open when it first began. */
    struct usage usage;
};

struct step_table {
    uint32_t device;
    bool is_mixed; /* As that device is. */
    ARRAY(struct step_row) rows;
    ARRAY(struct phase_row) phases; /* In the order of their rows, each of which has at most two. */
    ARRAY(struct range_row) ranges; /* In order of first use, without those that are the steps. */
};

void step_table_join(struct step_table *table, struct pass *pass, const struct steps *steps,
                     const struct device_summary *device);

static inline const struct extremes *step_table_shown(const struct step_table *table,
                                                      const struct usage *usage)
{
    return table->is_mixed ? &usage->whole : &usage->pooled;
}

/* Returns how many the row has, and points to the first. */
size_t step_table_phases(const struct step_table *table, const struct step_row *row,
                         const struct phase_row **first);
const char *phase_name(enum token_phase phase);

void step_table_free(struct step_table *table);

#endif
