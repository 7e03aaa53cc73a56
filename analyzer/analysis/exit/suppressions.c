#include "analysis/exit/suppressions.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>

#include "symbols/cxx_names.h"
#include "util/text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

const char *fault_name(enum fault fault)
{
    return fault == FAULT_LEAK ? "leak" : "free";
}

static char *trimmed(char *text)
{
    size_t length = strlen(text);

    while (length && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    return text + strspn(text, " \t");
}

/* A # inside a word is part of a name, as in {lambda()#1}. */
static char *without_comment(char *line)
{
    for (char *mark = line; (mark = strchr(mark, '#')); mark++) {
        if (mark == line || isspace((unsigned char)mark[-1])) {
            *mark = '\0';
            break;
        }
    }
    return trimmed(line);
}

static bool add_line(suppression_list *suppressions, char *line, int64_t number)
{
    char *colon = strchr(line, ':');

    if (!colon)
        return !*line;
    *colon = '\0';
    for (enum fault fault = FAULT_LEAK; fault <= FAULT_FREE; fault++) {
        if (strcmp(trimmed(line), fault_name(fault)) == 0 && *trimmed(colon + 1)) {
            array_push(suppressions, (struct suppression){
                                         fault, string_format("%s", trimmed(colon + 1)), number});
            return true;
        }
    }
    return false;
}

bool suppressions_read(suppression_list *suppressions, const char *path, struct error *error)
{
    FILE *file = fopen(path, "re");
    char *line = NULL;
    size_t size = 0;
    bool is_good = true;
    ssize_t length;

    if (!file)
        return error_set(error, "cannot open %s: %s", path, strerror(errno));
    for (int64_t number = 1; is_good && (length = getline(&line, &size, file)) > 0; number++) {
        const size_t start = text_starts_with(line, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
        const char *end = line + strcspn(line, "\r");

        if (strlen(line) != (size_t)length)
            is_good = error_set(error, "%s is UTF-16 or is not text: save it as UTF-8", path);
        else if (end[strspn(end, "\r\n")])
            is_good = error_set(error, "%s ends its lines with CR alone: save it with LF", path);
        else if (!add_line(suppressions, without_comment(line + start), number))
            is_good = error_set(error,
                                "%s:%" PRId64 " is no suppression: write leak:PATTERN or "
                                "free:PATTERN, with the name of a function, a file or a library",
                                path, number);
    }
    if (is_good && ferror(file))
        is_good = error_set(error, "cannot read %s: %s", path, strerror(errno));
    free(line);
    fclose(file);
    return is_good;
}

void suppressions_free(suppression_list *suppressions)
{
    array_for_each (suppression, suppressions)
        free(suppression->pattern);
    array_free(suppressions);
}

/* The whole of a name or a path, or what follows any of its separators. */
static bool matches_ending(const char *pattern, const char *text, const char *separator)
{
    while (*text) {
        /* The brackets of operator[] are no set of characters. */
        if (strcmp(pattern, text) == 0 || fnmatch(pattern, text, 0) == 0)
            return true;

        const char *next = strstr(text, separator);
        text = next ? next + strlen(separator) : "";
    }
    return false;
}

static bool matches_frame(const char *pattern, const struct location *location)
{
    char *place = string_format("%s:%" PRIu32, location->file, location->line);
    const bool matches = matches_ending(pattern, location->function, "::") ||
                         matches_ending(pattern, cxx_short_name(location->function).text, "::") ||
                         matches_ending(pattern, location->file, "/") ||
                         (location->line && matches_ending(pattern, place, "/")) ||
                         matches_ending(pattern, location->module, "/");

    free(place);
    return matches;
}

bool suppressions_match(const suppression_list *suppressions, enum fault fault,
                        const struct tables *tables, uint32_t stack, bool *is_used)
{
    struct stack_walk walk = stack_walk_begin(tables, stack);
    struct location location;
    bool any = false;

    while (suppressions->count && stack_walk_next(&walk, &location)) {
        array_for_each (each, suppressions) {
            if (each->fault == fault && matches_frame(each->pattern, &location))
                any = is_used[each - suppressions->items] = true;
        }
    }
    return any;
}
