/* The files in page/, which the assembler copies into the command. */
#ifndef VRAMTRACE_RENDER_HTML_SOURCES_H
#define VRAMTRACE_RENDER_HTML_SOURCES_H

#include <stdio.h>

void sources_write_start(FILE *out); /* The markup and the styles. */
void sources_write_end(FILE *out);   /* The script. */

#endif
