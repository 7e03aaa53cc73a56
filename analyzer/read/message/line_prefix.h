/* What launchers, loggers and quoting put before a line's own text. */
#ifndef VRAMTRACE_READ_MESSAGE_LINE_PREFIX_H
#define VRAMTRACE_READ_MESSAGE_LINE_PREFIX_H

#include "util/figure.h"

/* Returns where the line's own text starts. Sets `rank` to the one that a prefix names, or to
 * UNKNOWN. */
const char *line_prefix_skip(const char *line, int64_t *rank);

#endif
