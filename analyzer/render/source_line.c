#include "render/source_line.h"

#include <sys/stat.h>

#include "secrets.h"
#include "util/figure.h"
#include "util/text.h"

#define LARGEST_SOURCE_FILE (4 * MIB)

/* A trace may come from anybody, and must not make a report quote files that are no source. */
static bool is_source(const char *path)
{
    static const char *const suffixes[] = {".py", ".c",   ".cc", ".cpp", ".cxx",
                                           ".cu", ".cuh", ".h",  ".hpp"};

    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        if (text_ends_with(path, suffixes[i]))
            return path[0] == '/';
    }
    return false;
}

static bool is_as_it_ran(const struct tables *tables, const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           status.st_size <= LARGEST_SOURCE_FILE &&
           status.st_mtim.tv_sec * 1000000 + status.st_mtim.tv_nsec / 1000 <=
               tables_number(tables, "start_time");
}

static struct source_line tidy(char *line, bool is_python)
{
    const char *const endings[] = {is_python ? "  #" : " /*", is_python ? "\t#" : " //", "\r",
                                   "\n"};
    struct source_line result;

    secrets_mask(line, SECRETS_IN_CODE);
    line += strspn(line, " \t");
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        char *end = strstr(line, endings[i]);

        if (end)
            *end = '\0';
    }
    for (size_t length = strlen(line); length && strchr(" \t", line[length - 1]);)
        line[--length] = '\0';
    if (snprintf(result.text, sizeof result.text, "%s", line) >= (int)sizeof result.text)
        memcpy(result.text + sizeof result.text - sizeof "...", "...", sizeof "...");
    return result;
}

struct source_line source_line_of(const struct tables *tables, const struct site *site)
{
    const char *path = site->location.file;
    struct source_line result = {""};
    FILE *file =
        site->is_own && is_source(path) && is_as_it_ran(tables, path) ? fopen(path, "re") : NULL;
    char *line = NULL;
    size_t size = 0;

    if (!file)
        return result;
    for (uint32_t number = 1; number <= site->location.line && getline(&line, &size, file) > 0;
         number++) {
        if (number == site->location.line)
            result = tidy(line, site->location.is_python);
    }
    free(line);
    fclose(file);
    return result;
}
