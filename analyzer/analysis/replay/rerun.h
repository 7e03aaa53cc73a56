/* The simulated run that would settle what a replay cannot. */
#ifndef VRAMTRACE_ANALYSIS_REPLAY_RERUN_H
#define VRAMTRACE_ANALYSIS_REPLAY_RERUN_H

#include "analysis/replay/replayer.h"

#define ENDS_AT_OOM \
    "The trace ends at this OOM, so it proves nothing past that point. This run would settle it:"

/* A shell command, for the caller to free. */
char *rerun_command(const struct workload *workload, const struct scenario *scenario);

#endif
