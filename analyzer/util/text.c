#include "util/text.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "util/memory.h"

uint32_t text_next_character(const char **text)
{
    static const uint32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)(*text)++;
    uint32_t first = bytes[0];

    if (first < 0x80)
        return first;
    if (first < 0xc0 || first > 0xf4)
        return REPLACEMENT_CHARACTER;

    int following = 1 + (first >= 0xe0) + (first >= 0xf0);
    uint32_t character = first & (0x3fU >> following);
    for (int i = 1; i <= following; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return REPLACEMENT_CHARACTER;
        character = character << 6 | (bytes[i] & 0x3fU);
    }
    if (character < smallest[following] || character > 0x10ffff ||
        (character >= 0xd800 && character <= 0xdfff))
        return REPLACEMENT_CHARACTER;
    *text += following;
    return character;
}

bool text_is_control(uint32_t character)
{
    return character < 0x20 || (character >= 0x7f && character <= 0x9f) ||
           (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

/* Takes one character from `*text`, and returns the bytes that stand for it. */
static const char *next_safe_character(const char **text, size_t *length)
{
    const char *start = *text;
    uint32_t character = text_next_character(text);
    bool is_safe = character != REPLACEMENT_CHARACTER && !text_is_control(character);

    *length = is_safe ? (size_t)(*text - start) : 1;
    return is_safe ? start : "?";
}

void text_write_safely(FILE *out, const char *text)
{
    for (size_t length; *text;) {
        const char *bytes = next_safe_character(&text, &length);

        fwrite(bytes, 1, length, out);
    }
}

char *text_safe_copy(const char *text)
{
    char *copy = memory_zeroed(strlen(text) + 1, 1);
    char *end = copy;

    for (size_t length; *text;) {
        const char *bytes = next_safe_character(&text, &length);

        end = mempcpy(end, bytes, length);
    }
    return copy;
}

VPRINTF_LIKE(2) static void print_arguments(FILE *out, const char *format, va_list arguments)
{
    char *text = string_format_list(format, arguments);

    text_write_safely(out, text);
    free(text);
}

void print_text(FILE *out, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    print_arguments(out, format, arguments);
    va_end(arguments);
}

void print_line(FILE *out, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    print_arguments(out, format, arguments);
    va_end(arguments);
    fputc('\n', out);
}

size_t text_width(const char *text)
{
    size_t width = 0;

    for (; *text; width++)
        text_next_character(&text);
    return width;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    size_t suffix_length = strlen(suffix);

    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

/* Snapshots come from Windows too. */
const char *path_base_name(const char *path)
{
    const char *name = path;

    for (; *path; path++) {
        if (*path == '/' || *path == '\\')
            name = path + 1;
    }
    return name;
}
