/* Gives a trace's native frames their names, from the binaries on this machine. */
#ifndef VRAMTRACE_SYMBOLS_FRAME_NAMES_H
#define VRAMTRACE_SYMBOLS_FRAME_NAMES_H

#include "read/trace.h"

/* Adds symbols to the tables, for the frames from `first_frame` on that have none. A binary that
 * has gone or changed gets a warning on the trace. */
void frame_names_resolve(struct trace *trace, size_t first_frame);

/* Does so for a trace that `vramtrace run` never finished. */
void frame_names_complete(struct trace *trace);

#endif
