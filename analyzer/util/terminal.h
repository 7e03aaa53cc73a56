/* Where text goes, and what that place can show. */
#ifndef VRAMTRACE_UTIL_TERMINAL_H
#define VRAMTRACE_UTIL_TERMINAL_H

#include <stdbool.h>
#include <stdio.h>

#include "util/error.h"

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_BAD, STYLE_WARNING, STYLE_GOOD, STYLE_BAR };

struct terminal {
    FILE *out;
    int width;       /* COLUMNS, else the terminal's, else 100. */
    bool is_bounded; /* Lines are kept within the width. In a pipe they stay whole, for grep. */
    bool colour;
};

struct terminal terminal_open(FILE *out);
void terminal_style(const struct terminal *terminal, enum style style);

/* A safe line or paragraph, broken between words at the terminal's width. Leading spaces indent
 * all its lines. */
void terminal_line(const struct terminal *terminal, enum style style, const char *format, ...)
    PRINTF_LIKE(3);
void terminal_blank_line(const struct terminal *terminal);

#endif
