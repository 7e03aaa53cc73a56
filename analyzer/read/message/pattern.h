/* Patterns that match a message however it was wrapped, quoted or spaced.
 *
 * They are matched against squeezed text: lower-case ASCII without blanks and quoting marks. Only
 * between two digits does a gap survive, as ' ' or as '\n' for the end of a line.
 *
 * A pattern is written as its message reads, with these places in it:
 *   {figure}   a size with its unit, such as "1.50 GiB" or "800,000 bytes"
 *   {figure#}  a plain number
 *   {figure=}  no text: the figure is 1
 *   {shape}    the dimensions of a tensor, "64,512,28"
 *   {type}     the name of a tensor's element type
 *   ~          a short run of any text */
#ifndef VRAMTRACE_READ_MESSAGE_PATTERN_H
#define VRAMTRACE_READ_MESSAGE_PATTERN_H

#include <stdbool.h>
#include <stddef.h>

#include "read/message/message.h"

/* No match is longer. */
#define PATTERN_MAX_MATCH 512

/* The character as squeezed text has it, or 0 if it is left out. */
static inline char pattern_squeeze(char character)
{
    switch (character) {
    case '"':
    case '\'':
    case '`':
    case '*':
    case '|':
    case '\\':
        return 0;
    default:
        if (character >= 'A' && character <= 'Z')
            return (char)(character - 'A' + 'a');
        return (char)(character > ' ' && character < 0x7f ? character : 0);
    }
}

/* Matches at the start of `text`, which ends in a NUL. Returns the length of the match, and sets
 * the figures that it names; or returns 0, and may have set some. */
size_t pattern_match(const char *pattern, const char *text, int64_t figures[FIGURE_COUNT]);

#endif
