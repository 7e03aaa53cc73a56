#include "common/common.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void complain(const char *format, ...)
{
    char line[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    fprintf(stderr, "vramtrace: %s\n", line);
}

void complain_unsupported(const char *what)
{
    complain("the simulated GPU does not implement %s; the call fails", what);
}

void *or_abort(void *block)
{
    if (!block) {
        complain("the simulated GPU ran out of host memory");
        abort();
    }
    return block;
}

void *zeroed(size_t size)
{
    return or_abort(calloc(1, larger(size, 1)));
}

void *resized(void *block, size_t size)
{
    return or_abort(realloc(block, larger(size, 1)));
}
