/* The text of a site's line, where the source file is here and has not changed since the run. */
#ifndef VRAMTRACE_RENDER_SOURCE_LINE_H
#define VRAMTRACE_RENDER_SOURCE_LINE_H

#include "analysis/sites.h"

struct source_line {
    char text[64]; /* Without indentation or a comment, and shortened; or "". */
};

struct source_line source_line_of(const struct tables *tables, const struct site *site);

#endif
