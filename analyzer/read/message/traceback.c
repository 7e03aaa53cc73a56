#include "read/message/traceback.h"

#include <stdio.h>

#include "util/text.h"

#define FRAME_FORMS 7
#define LONGEST_FRAME 1024
#define MOST_WRAPS 8
#define MOST_LINES_BETWEEN_FRAMES 60
#define MOST_STACKS 1000000

enum { FRAME_START = FRAME_FORMS, EXCEPTION };

static const char *const forms[TRACEBACK_FORMS] = {
    /* The groups are the file, the line and the function. Wrapping drops blanks. Where the line is
     * missing, an arrow in the source points at it. */
    "^File *\"?([^\"]+)\"?, *line *([0-9]+), *in *([^ \"]+)",
    "^File ([^\"]+):([0-9]+), *in *([^ (]+)",
    "^File ([^\"]+):([0-9]+)$()",
    "^(Cell In ?\\[[0-9 ]*\\]), line ([0-9]+),? ?i?n? ?([^(]*)",
    "^(Input In \\[[0-9 ]*\\]|<ipython-input[^ ]*|[^ ][^(:]*\\.py|.:[^(:]*\\.py),?() in ([^(]+)",
    "^([^ ].*):([0-9]+) *in *([^ ]+)$",
    "^in (<.*>|[^ ]+):([0-9]+)$()",
    /* A line that is wrapped may have lost all but its start. */
    [FRAME_START] =
        ("^(File([ \"]|$)|Cell In|Input In|<ipython-input|in [^:]+:[0-9]+$|[^ ]+\\.py:[0-9]+ in|"
         "([/~]|[A-Za-z]:\\\\)([^ ]*$|[^:]*\\.py(:[0-9]+)? in))"),
    [EXCEPTION] = ("^([^: (]*(Error|Exception|Interrupt|Exit)[^: "
                   "(]*(:|$|\\([A-Za-z]+\\):)|[a-z_.]+\\.[A-Z][A-Za-z]*: |"
                   "During handling|The above exception)"),
};

struct text_line {
    const char *text;
    int length;
};

void traceback_reader_init(struct traceback_reader *reader, struct tables *tables)
{
    reader->stacks = (struct stack_builder){.tables = tables};
    for (int i = 0; i < TRACEBACK_FORMS; i++) {
        if (regcomp(&reader->forms[i], forms[i],
                    REG_EXTENDED | (i < FRAME_FORMS ? 0 : REG_NOSUB)) != 0)
            fail("the host is out of memory");
    }
}

void traceback_reader_free(struct traceback_reader *reader)
{
    stack_builder_free(&reader->stacks);
    for (int i = 0; i < TRACEBACK_FORMS; i++)
        regfree(&reader->forms[i]);
}

static struct text_line without_margins(const char *text)
{
    while (is_margin(*text))
        text++;

    int length = (int)strlen(text);
    while (length && is_margin(text[length - 1]) && text[length - 1] != '>')
        length--;
    return (struct text_line){text, length};
}

static bool has_form(struct traceback_reader *reader, int form, struct text_line line)
{
    regmatch_t whole = {0, line.length};

    return regexec(&reader->forms[form], line.text, 0, &whole, REG_STARTEND) == 0;
}

/* Reads the frame that starts at lines[*at], and moves on past it. The lines are in reverse. */
static uint32_t read_frame(struct traceback_reader *reader, const struct text_line *lines, int *at)
{
    char text[LONGEST_FRAME] = "";
    regmatch_t groups[4];

    for (int wraps = 0; wraps < MOST_WRAPS && *at >= 0; wraps++) {
        const struct text_line *line = &lines[(*at)--];
        int form = 0;

        snprintf(text + strlen(text), sizeof text - strlen(text), "%.*s", line->length, line->text);
        while (form < FRAME_FORMS && regexec(&reader->forms[form], text, 4, groups, 0) != 0)
            form++;
        if (form == FRAME_FORMS && *at >= 0 && text_starts_with(lines[*at].text, "File "))
            break;
        if (form == FRAME_FORMS)
            continue;

        uint32_t number = (uint32_t)strtoul(text + groups[2].rm_so, NULL, 10);
        for (int i = *at; form && i >= 0 && !has_form(reader, FRAME_START, lines[i]); i--) {
            const size_t shaft = strspn(lines[i].text, "-");

            if (shaft && lines[i].text[shaft] == '>')
                number = (uint32_t)strtoul(lines[i].text + shaft + 1, NULL, 10);
        }
        text[groups[3].rm_eo] = text[groups[1].rm_eo] = '\0';
        return stack_builder_python_frame(&reader->stacks, text + groups[1].rm_so, number,
                                          text + groups[3].rm_so);
    }
    return 0;
}

uint32_t traceback_before(struct traceback_reader *reader, const struct prefix *prefix)
{
    struct text_line lines[WINDOW_LINES];
    int count = 0, first = -1, latest = -1, headings = 0;
    uint32_t stack = 0;

    for (int64_t index = prefix->index - 1;
         count - latest < MOST_LINES_BETWEEN_FRAMES && window_line(prefix->window, index);
         index--) {
        const char *text;

        if (prefix_compare(prefix, index, &text) != KIN_WHOLE)
            continue;

        struct text_line line = lines[count] = without_margins(text);
        /* An earlier exception ends the search, but the message's own may end in its name. */
        const bool is_only_a_name = !count && !memchr(line.text, ' ', (size_t)line.length);
        if (!is_only_a_name && has_form(reader, EXCEPTION, line))
            break;
        /* Two that are open at once are of writers whom nothing tells apart. */
        if (strstr(text, "(most recent call last)") && ++headings == 2)
            return 0;
        latest = has_form(reader, FRAME_START, line) ? count : latest;
        first = headings ? first : latest;
        count++;
    }
    for (int at = first; at >= 0 && reader->stacks.tables->stacks.count < MOST_STACKS;) {
        if (!has_form(reader, FRAME_START, lines[at])) {
            at--;
            continue;
        }

        uint32_t frame = read_frame(reader, lines, &at);
        if (!frame)
            return 0;
        stack = stack_builder_call(&reader->stacks, stack, frame);
    }
    return stack;
}
