/* Finds the largest value with which a program runs its first steps without an OOM. */
#ifndef VRAMTRACE_PROCESS_FIT_FIT_H
#define VRAMTRACE_PROCESS_FIT_FIT_H

#include "process/fit/trial.h"
#include "process/launch/launch.h"

#define FIT_PLACEHOLDER "{}"

struct fit_settings {
    struct launch_settings launch; /* Each run gets a folder inside `output`, if that is set. */
    struct search_range range;
    char *const *command;
    /* Called before each run with its value, and after it with its trial. */
    void (*starting)(int64_t value);
    void (*finished)(const struct trial *trial);
};

enum fit_ending {
    FIT_FOUND,        /* One value runs, and the next does not. */
    FIT_NOTHING_FITS, /* Not even the least. */
    FIT_AT_MOST,      /* The most that was allowed still fits. */
    FIT_FLAT,         /* The value has no effect on memory. */
    FIT_CRASHED,      /* A run failed, and not for lack of GPU memory. */
    FIT_INTERRUPTED,
};

struct fit_result {
    enum fit_ending ending;
    int64_t largest;   /* UNKNOWN unless it was found, or is the most. */
    int64_t steps;     /* That were asked of each run. */
    trial_list trials; /* In the order in which they ran. */
    const char *simulated;
    sentence_list caveats; /* Those of the run with the largest value. */
    bool discarded_writes;

    /* Of the run that crashed or was interrupted. */
    int64_t crashed_context; /* The context_tokens of the run that crashed. */
    int64_t last_value;
    int wait_status;
    char *output; /* Its last lines, or NULL. */
};

/* False if a run could not be started, or recorded nothing. Free the result either way. */
bool fit_search(const struct fit_settings *settings, struct fit_result *result,
                struct error *error);
void fit_result_free(struct fit_result *result);

#endif
