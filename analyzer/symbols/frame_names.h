/* Gives a trace's native frames their names, from the binaries on this machine. */
#ifndef VRAMTRACE_SYMBOLS_FRAME_NAMES_H
#define VRAMTRACE_SYMBOLS_FRAME_NAMES_H

#include "read/trace.h"

/* The binaries that have gone or changed. */
struct missing_binaries {
    size_t count;
    const char *first_path;
};

/* Adds symbols to the tables, for the frames from `first_frame` on that have none. */
struct missing_binaries frame_names_resolve(struct tables *tables, size_t first_frame);

/* Does so for a trace that `vramtrace run` never finished, with a warning for what is missing. */
void frame_names_complete(struct trace *trace);

#endif
