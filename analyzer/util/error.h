/* Errors travel up as one line of text that says what is wrong and what to do about it. */
#ifndef VRAMTRACE_UTIL_ERROR_H
#define VRAMTRACE_UTIL_ERROR_H

#include <stdbool.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define VPRINTF_LIKE(format_index) __attribute__((format(printf, format_index, 0)))

enum exit_status { EXIT_DONE = 0, EXIT_CHECK_FAILED = 1, EXIT_BAD_INPUT = 2 };

struct error {
    char message[1024];
};

/* Returns false, so that a function can end with `return error_set(...)`. */
bool error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2);

/* Both write one line to standard error, and `fail` then exits with EXIT_BAD_INPUT. */
void warning(const char *format, ...) PRINTF_LIKE(1);
_Noreturn void fail(const char *format, ...) PRINTF_LIKE(1);

#endif
