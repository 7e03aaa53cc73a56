/* The requests of a program that generates tokens. Each is a prefill, which reads a prompt, and the
 * decoding passes that follow. An engine marks its passes with ranges, and generate() shows them in
 * its stacks. In a loop of the user's own, a pass decodes if it adds one token to a cache. */
#ifndef VRAMTRACE_ANALYSIS_STEPS_REQUESTS_H
#define VRAMTRACE_ANALYSIS_STEPS_REQUESTS_H

#include "analysis/steps/steps.h"

/* A run of allocations inside calls of a model. */
struct model_pass {
    struct step span; /* Its first event is 0 while there is no pass. */
    uint32_t stack, traits;
    int64_t allocations;
    int64_t cache_length; /* In tokens, of its latest block of a cache; 0 without, or UNKNOWN. */
    bool extends_cache, adds_one_token;
};

struct requests {
    step_list list;
    stint_list stints;
    uint32_t stack; /* Of the first prefill, if it has one. */
    struct model_pass pass;
    uint64_t open_range;
    bool has_ranges, has_generate, has_decoded;
    bool is_request_over, has_looped, had_other_pass;
    int64_t allocations_inside, allocations_outside; /* Those in calls of a model. */
};

/* Call for every event that is not restated. */
void requests_observe(struct requests *requests, struct sites *sites, const struct model *model,
                      const struct vrt_record *event);

/* Gives `steps` its stints. If `may_be_steps` and the requests are the program's main loop, they
 * become its steps, and only then is the result true. */
bool requests_give_steps(const struct requests *requests, bool may_be_steps, struct steps *steps);
void requests_free(struct requests *requests);

#endif
