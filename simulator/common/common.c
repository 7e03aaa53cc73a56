#include "common/common.h"

#include <ctype.h>
#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "simulator_settings.h"

enum { LINE_SIZE = 512 };

#define FORMAT_LINE(line, format)                     \
    char line[LINE_SIZE];                             \
    va_list arguments;                                \
    va_start(arguments, format);                      \
    vsnprintf(line, sizeof(line), format, arguments); \
    va_end(arguments)

void complain(const char *format, ...)
{
    FORMAT_LINE(line, format);
    fprintf(stderr, "vramtrace: %s\n", line);
}

static __typeof__(vramtrace_note) *record_note;

/* Not later, since a note is left with the driver's lock held, and this takes the loader's. */
__attribute__((constructor)) static void find_tracer(void)
{
    record_note = dlsym(RTLD_DEFAULT, "vramtrace_note");
    if (!record_note)
        dlerror();
}

void note(const char *format, ...)
{
    FORMAT_LINE(line, format);
    if (record_note)
        record_note(line);
}

void warn(const char *format, ...)
{
    FORMAT_LINE(line, format);
    complain("%s", line);
    note("%c%s.", toupper(*line), line + 1);
}

void complain_unsupported_query(const char *what)
{
    complain("the simulated GPU does not implement %s; the call fails", what);
}

void complain_unsupported(const char *what)
{
    complain_unsupported_query(what);
    note("The simulated GPU does not implement %s. The call failed, so the trace may lack memory "
         "that the program would take on a real GPU.",
         what);
}

char *file_contents(const char *path, size_t *size)
{
    struct stat status;
    FILE *file = path ? fopen(path, "rbe") : NULL;
    if (!file)
        return NULL;
    *size = fstat(fileno(file), &status) == 0 ? (size_t)status.st_size : 0;
    char *contents = zeroed(*size + 1);
    if (fread(contents, 1, *size, file) != *size) {
        free(contents);
        contents = NULL;
    }
    fclose(file);
    return contents;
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
