/* Where a process's iterations begin and end: from its marks, or else from what repeats. */
#ifndef VRAMTRACE_ANALYSIS_STEPS_STEPS_H
#define VRAMTRACE_ANALYSIS_STEPS_STEPS_H

#include "analysis/sites.h"
#include "model/pass.h"

enum step_source {
    STEPS_NONE,
    STEPS_FROM_MARKS,
    STEPS_FROM_RANGES,
    STEPS_FROM_UPDATES,    /* Backward passes, grouped by the optimizer's updates. */
    STEPS_FROM_BACKWARD,   /* Backward passes, where no update leaves a sign. */
    STEPS_FROM_REQUESTS,   /* Each a prefill, and the decoding that follows. */
    STEPS_FROM_REPETITION, /* An allocation that recurs. */
};

enum step_extent {
    STEP_WHOLE,
    STEP_CUT,     /* A part of it lies in a gap. */
    STEP_MISSING, /* All of it does. It has no events, and stands at the gap. */
};

/* Events are numbered as the model numbers them. Steps never overlap, and what lies between two,
 * such as a validation pass, belongs to neither. */
struct step {
    uint64_t first_event, end_event; /* The end is the first event after it, or NEVER. */
    uint64_t start_time, end_time;
    enum step_extent extent;
};

struct event_range {
    uint64_t first_event, end_event;
};

typedef ARRAY(struct step) step_list;

enum token_phase { PHASE_PREFILL, PHASE_DECODING };

/* Passes of one kind that follow each other in one request. */
struct stint {
    struct step span;
    enum token_phase phase;
    int64_t passes;
};

typedef ARRAY(struct stint) stint_list;

struct steps {
    enum step_source source;
    step_list list;          /* Step 1 is item 0. */
    uint32_t stack;          /* Of the backward pass, or the allocation, that sets the pace. */
    uint32_t range_name;     /* A string. */
    int64_t passes_per_step; /* Above 1 under gradient accumulation. */
    /* These may be a set-up loop, a model's layers, or parts of one accumulated batch. */
    bool is_tentative;
    uint64_t first_gap_event, last_gap_event; /* Where the trace dropped events, or 0. */
    /* Where it cannot be told how many steps the gaps before hide, so that numbers are too low. */
    ARRAY(struct event_range) unnumbered;
    stint_list stints; /* Of a program that generates tokens, whatever its steps are. */
    int64_t request_count;
};

/* Finds the steps of the loop, if there is one, that runs from that event on. Those after a gap
 * need another pass for their numbers: see gaps.h. */
void steps_join(struct steps *steps, struct pass *pass, struct sites *sites, uint64_t first_event);
void steps_free(struct steps *steps);

/* The number, from 1, of the step that holds the event; or UNKNOWN. */
int64_t steps_number_at(const struct steps *steps, uint64_t event_number);

/* The number of the step that the event follows, if it is in none; or UNKNOWN. */
int64_t steps_number_before(const struct steps *steps, uint64_t event_number);

/* Whether the list has every step of the run, if only as a missing one. */
bool steps_are_counted(const struct steps *steps);

/* Finds the steps on a trace that grows: observe each event after
 * the model has applied it, and ask for the result at any time. It lacks those in gaps. */
struct step_finder *step_finder_create(struct sites *sites);
void step_finder_observe(struct step_finder *finder, const struct model *model,
                         const struct vrt_record *event);
struct steps step_finder_result(const struct step_finder *finder);
void step_finder_destroy(struct step_finder *finder); /* Accepts NULL. */

#endif
