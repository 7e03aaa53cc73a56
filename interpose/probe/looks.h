/* When the probe looks at the program's objects.
 *
 * It runs on a thread of its own, while the thread that reached a safe point waits. So it meets
 * none of that thread's signal handlers, debuggers, dispatch modes or torch.compile. The other
 * threads stop at their next operator, since a look holds on to objects that they may let go of. */
#ifndef VRAMTRACE_PROBE_LOOKS_H
#define VRAMTRACE_PROBE_LOOKS_H

#include <stdbool.h>
#include <stdint.h>

#include "trace_format.h"

#define LOOK_FOR_NAMES 0 /* Or else a vrt_survey_reason, which finds the keepers as well. */

void looks_allow(void);

/* Has the next safe point look, as far as there is time. Any thread may call it, at any time. */
void look_want(unsigned reason);

/* Each may ask for a look. The first takes the bytes that a pool has in use after an allocation. */
void look_follow_growth(uint64_t allocated);
void look_count_backward(void);
void look_count_pinned(void);

/* A safe point. The thread does not hold the GIL. */
void look_if_wanted(void);

/* Returns once no look is under way. The thread does not hold the GIL. */
void look_wait(void);

/* Around a backward pass, which changes gradients and the graph without the GIL. */
void look_hold_off(void);
void look_resume(void);

/* These two are called with the GIL. */
void look_at_oom(void);
void look_at_exit(void);

#endif
