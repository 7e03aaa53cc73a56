/* Allocation that never returns NULL: the command ends with one line when memory runs out. */
#ifndef VRAMTRACE_UTIL_MEMORY_H
#define VRAMTRACE_UTIL_MEMORY_H

#include <stdarg.h>
#include <stddef.h>

#include "util/error.h"

#define NEVER_NULL __attribute__((returns_nonnull))

NEVER_NULL void *memory_zeroed(size_t count, size_t size);
NEVER_NULL void *memory_resize(void *memory, size_t count, size_t size);
NEVER_NULL char *string_copy(const char *text, size_t length);
NEVER_NULL char *string_format(const char *format, ...) PRINTF_LIKE(1);
NEVER_NULL char *string_format_list(const char *format, va_list arguments) VPRINTF_LIKE(1);

#endif
