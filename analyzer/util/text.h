/* Text from an input may hold anything. These functions keep it from steering the terminal. */
#ifndef VRAMTRACE_UTIL_TEXT_H
#define VRAMTRACE_UTIL_TEXT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "util/error.h"

#define REPLACEMENT_CHARACTER 0xfffd

/* Takes one character from `*text`. A byte that is not valid UTF-8 gives the replacement. */
uint32_t text_next_character(const char **text);

/* Control codes, and the marks that reorder or break a line. */
bool text_is_control(uint32_t character);

/* Writes '?' for each control code, newlines included, and for each byte that is not UTF-8. */
void text_write_safely(FILE *out, const char *text);
char *text_safe_copy(const char *text); /* The same, as a string for the caller to free. */

/* printf through text_write_safely. `print_line` then ends the line. */
void print_text(FILE *out, const char *format, ...) PRINTF_LIKE(2);
void print_line(FILE *out, const char *format, ...) PRINTF_LIKE(2);

/* Characters, which is columns in most scripts. */
size_t text_width(const char *text);

bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
const char *path_base_name(const char *path);

#endif
