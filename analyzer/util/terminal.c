#include "util/terminal.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "util/figure.h"
#include "util/memory.h"
#include "util/text.h"

enum { NARROWEST = 40, USUAL_WIDTH = 100, WIDEST = 400 };

static int width_of(FILE *out)
{
    const char *columns = getenv("COLUMNS");
    long width = columns ? strtol(columns, NULL, 10) : 0;
    struct winsize size;

    if (width <= 0 && ioctl(fileno(out), TIOCGWINSZ, &size) == 0)
        width = size.ws_col;
    return width <= 0 ? USUAL_WIDTH : (int)smaller(larger(width, NARROWEST), WIDEST);
}

struct terminal terminal_open(FILE *out)
{
    const char *no_colour = getenv("NO_COLOR");
    const char *type = getenv("TERM");
    bool wanted = !(no_colour && *no_colour) && !(type && strcmp(type, "dumb") == 0);
    bool is_terminal = isatty(fileno(out));

    return (struct terminal){out, width_of(out), is_terminal || getenv("COLUMNS"),
                             wanted && is_terminal};
}

void terminal_style(const struct terminal *terminal, enum style style)
{
    static const char *const codes[] = {
        [STYLE_PLAIN] = "0",    [STYLE_BOLD] = "1",  [STYLE_DIM] = "2",  [STYLE_BAD] = "1;31",
        [STYLE_WARNING] = "33", [STYLE_GOOD] = "32", [STYLE_BAR] = "36",
    };

    if (terminal->colour)
        fprintf(terminal->out, "\033[%sm", codes[style]);
}

static void write_wrapped(const struct terminal *terminal, char *text)
{
    int indent = (int)strspn(text, " ");
    size_t column = 0;
    char *rest;

    for (char *word = strtok_r(text, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        if (column && column + 1 + text_width(word) > (size_t)terminal->width) {
            fputc('\n', terminal->out);
            column = 0;
        }

        int spaces = column ? 1 : indent;
        print_text(terminal->out, "%*s%s", spaces, "", word);
        column += (size_t)spaces + text_width(word);
    }
}

void terminal_line(const struct terminal *terminal, enum style style, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = string_format_list(format, arguments);
    va_end(arguments);
    if (style != STYLE_PLAIN)
        terminal_style(terminal, style);
    if (terminal->is_bounded && text_width(text) > (size_t)terminal->width)
        write_wrapped(terminal, text);
    else
        text_write_safely(terminal->out, text);
    if (style != STYLE_PLAIN)
        terminal_style(terminal, STYLE_PLAIN);
    fputc('\n', terminal->out);
    free(text);
}

void terminal_blank_line(const struct terminal *terminal)
{
    fputc('\n', terminal->out);
}
