/* Tries the allocator settings that advice proposes, by replaying the trace up to the OOM. */
#ifndef VRAMTRACE_ANALYSIS_REPLAY_REMEDIES_H
#define VRAMTRACE_ANALYSIS_REPLAY_REMEDIES_H

#include "analysis/advice/advice.h"
#include "analysis/steps/steps.h"

/* Fills in the fixes' trials, and moves those that still fail to the end. Nothing is tried unless
 * the replay reproduces the OOM as recorded. Reads the trace again. */
void remedies_try(struct advice *advice, struct survey *survey, const struct oom *oom,
                  const struct steps *steps);

#endif
