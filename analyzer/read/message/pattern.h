/* Patterns that match a message however it was wrapped, quoted or spaced.
 *
 * They are matched against squeezed text: lower-case ASCII without blanks and quoting marks. Only
 * between two digits does a gap survive, as ' ' or as '\n' for the end of a line.
 *
 * A pattern is written as its message reads, with these places in it:
 *   {figure}   a size with its unit, such as "1.50 GiB" or "800,000 bytes"
 *   {figure#}  a plain number
 *   {figure/}  a plain number of GiB
 *   {figure=}  no text: the figure is 1
 *   {shape}    the dimensions of a tensor, "64,512,28"
 *   {type}     the name of a tensor's element type
 *   ~          a short run of any text */
#ifndef VRAMTRACE_READ_MESSAGE_PATTERN_H
#define VRAMTRACE_READ_MESSAGE_PATTERN_H

#include <string.h>

#include "read/message/formats.h"

#define PATTERN_MAX_MATCH 512 /* No match is longer. */

/* The character as squeezed text has it, or 0 if it is left out. */
static inline char pattern_squeeze(char character)
{
    if (character >= 'A' && character <= 'Z')
        return (char)(character - 'A' + 'a');
    if (character <= ' ' || character == 0x7f)
        return 0;
    return (char)(character < 'a' || character > 'z' ? !strchr("\"'`*|\\>#", character) * character
                                                     : character);
}

/* `place` is what follows a '{'. FIGURE_COUNT for a name that no figure has. */
enum message_figure pattern_figure(const char *place);

/* Matches at the start of `text`, which ends in a NUL. Returns the length of the match, or 0.
 * The figures that a match does not name are UNKNOWN. */
size_t pattern_match(const char *pattern, const char *text, int64_t figures[FIGURE_COUNT]);

#endif
