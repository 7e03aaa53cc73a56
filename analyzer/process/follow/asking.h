/* Asks running programs who keeps their memory. Each answers into its own trace. */
#ifndef VRAMTRACE_PROCESS_FOLLOW_ASKING_H
#define VRAMTRACE_PROCESS_FOLLOW_ASKING_H

#include "read/trace.h"

/* False if the process has no probe, or the folder cannot be written. */
bool asking_begin(const struct trace *trace);

/* Waits for a few seconds at most, and returns whether the trace has the answer. */
bool asking_finish(const struct trace *trace);

#endif
