/* Whether a process's memory has stopped growing from step to step. */
#ifndef VRAMTRACE_PROCESS_LAUNCH_PLATEAU_H
#define VRAMTRACE_PROCESS_LAUNCH_PLATEAU_H

#include "analysis/steps/steps.h"

struct plateau *plateau_create(void);
void plateau_destroy(struct plateau *plateau); /* Accepts NULL. */

/* After the model has applied an event of the device's, which may be NULL. */
void plateau_observe(struct plateau *plateau, struct sites *sites, const struct model *model,
                     const struct device *device);

/* Whether there were backward passes, and no optimizer has allocated anything since. */
bool plateau_awaits_optimizer(const struct plateau *plateau);

struct growth {
    int64_t bytes_per_step; /* In the latest steps; 0 if there is none. */
    int64_t steps_left;     /* Until the card is full at that rate, or UNKNOWN. */
    bool must_go_on;        /* More steps could soon run out of memory. */
    uint64_t last_peak;     /* The latest event at which allocated or reserved bytes peaked. */
};

/* For the first `finished` of the steps, which is at least one. */
struct growth plateau_growth(const struct plateau *plateau, const struct steps *steps,
                             size_t finished);

#endif
