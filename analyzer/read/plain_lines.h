/* Cuts text into plain lines, without colour codes or the escapes of JSON, Python and HTML. */
#ifndef VRAMTRACE_READ_PLAIN_LINES_H
#define VRAMTRACE_READ_PLAIN_LINES_H

#include <stddef.h>
#include <stdint.h>

#define LONGEST_LINE_BYTES 16384 /* A longer line arrives in pieces. */

struct line_cutter {
    void (*handle)(void *context, const char *line, int64_t number);
    void *context;
    int64_t number; /* Of the file's line, which may hold several escaped ones. */
    size_t length;
    char line[LONGEST_LINE_BYTES + 1];
};

void plain_lines_add(struct line_cutter *cutter, const char *text, size_t length);

#endif
