/* `run --steps` and `fit`: when to stop the program, and where its traces then end. */
#ifndef VRAMTRACE_PROCESS_LAUNCH_STEP_LIMIT_H
#define VRAMTRACE_PROCESS_LAUNCH_STEP_LIMIT_H

#include "process/follow/follower.h"

struct step_limit {
    int64_t steps;
    bool awaits_plateau; /* The program goes on after them, while its memory may yet run out. */
};

/* Call this before the follower's first poll. */
void step_limit_prepare(struct follower *follower, struct step_limit limit);

/* Whether every process that takes steps has surely finished enough of them. */
bool step_limit_is_reached(const struct follower *follower, struct step_limit limit);

enum run_ending { RUN_SUCCEEDED, RUN_FAILED, RUN_WAS_STOPPED };

/* If the trace goes on after enough steps, adds the properties that make readers end it there. */
bool step_limit_apply(struct trace *trace, struct step_limit limit, enum run_ending ending);

#endif
