#include "read/plain_lines.h"

#include <ctype.h>
#include <stdbool.h>

#include "util/array.h"

#define ESCAPE '\033'

/* Escapes of one character each. */
static const struct {
    const char *spelling;
    char meaning;
} escapes[] = {
    {"\\n", '\n'},     {"\\r", '\n'},    {"\\t", ' '},    {"\\\"", '"'},   {"\\/", '/'},
    {"\\033", ESCAPE}, {"#033", ESCAPE}, {"^[", ESCAPE},  {"#012", '\n'},  {"<br>", '\n'},
    {"<br/>", '\n'},   {"<br />", '\n'}, {"&nbsp;", ' '}, {"&quot;", '"'}, {"&#39;", '\''},
    {"&#x27;", '\''},  {"&lt;", '<'},    {"&gt;", '>'},   {"&amp;", '&'},
};

static char *put_escaped(char *out, uint32_t code)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0};
    int trailing = (code >= 0x80) + (code >= 0x800);

    *out++ = (char)(leads[trailing] | code >> (6 * trailing));
    while (trailing--)
        *out++ = (char)(0x80 | (code >> (6 * trailing) & 0x3f));
    return out;
}

/* "\u001b" or "\x1b". Returns its length, or 0. */
static size_t read_hex_escape(const char *text, uint32_t *code)
{
    size_t count = text[1] == 'u' ? 4 : 2;
    char digits[5] = "";

    if (text[0] != '\\' || (text[1] != 'u' && text[1] != 'x'))
        return 0;
    for (size_t i = 0; i < count; i++) {
        if (!isxdigit((unsigned char)text[2 + i]))
            return 0;
        digits[i] = text[2 + i];
    }
    *code = (uint32_t)strtoul(digits, NULL, 16);
    return *code ? 2 + count : 0;
}

static size_t read_escape(const char *text, uint32_t *code)
{
    for (size_t i = 0; i < COUNT_OF(escapes); i++) {
        size_t length = strlen(escapes[i].spelling);

        if (strncmp(text, escapes[i].spelling, length) == 0) {
            *code = (uint32_t)escapes[i].meaning;
            return length;
        }
    }
    return read_hex_escape(text, code);
}

static bool follows(const char *line, const char *end, const char *word)
{
    return (size_t)(end - line) >= strlen(word) && !memcmp(end - strlen(word), word, strlen(word));
}

static bool follows_drive(const char *line, const char *end)
{
    return follows(line, end, "~") ||
           (end - line >= 2 && end[-1] == ':' && strchr("CDEFGHXYZcd", end[-2]) &&
            (end - line == 2 || !isalnum((unsigned char)end[-3])));
}

/* Text that was escaped twice has more backslashes, so a run of them counts as one. In a path they
 * are Windows's, and "\new" is no line break. */
static void unescape(char *line)
{
    char *out = line;
    bool in_path = false;

    for (const char *in = line; *in;) {
        uint32_t code = 0;

        in += *in == '\\' ? strspn(in, "\\") - 1 : 0;
        in_path |= *in == '\\' && follows_drive(line, out);

        size_t length = strchr("\\#^<&", *in) ? read_escape(in, &code) : 0;
        if (length && (!in_path || *in != '\\' || code == '"' || code >= 0x80)) {
            out = put_escaped(out, code);
            in += length;
        } else {
            *out++ = *in++;
        }
        if (out[-1] == '"' || (in_path && follows(line, out, ".py")))
            in_path = follows(line, out, "File \"");
    }
    *out = '\0';
}

/* Returns the length of the terminal code at `text`, or 0. A paste often loses the escape
 * character and keeps the "[31m". */
static size_t terminal_code_length(const char *text)
{
    if (text[0] == '[') {
        size_t parameters = strspn(text + 1, "0123456789;");

        return parameters && text[1 + parameters] == 'm' ? parameters + 2 : 0;
    }
    if (text[0] != ESCAPE)
        return 0;
    if (text[1] == ']') {
        size_t length = 2 + strcspn(text + 2, "\a\033\n");

        return length + (text[length] == '\a');
    }
    if (text[1] == '(' && text[2])
        return 3;
    if (text[1] != '[')
        return 1;
    size_t length = 2 + strspn(text + 2, "0123456789;:?");
    return length + (isalpha((unsigned char)text[length]) != 0);
}

static void remove_terminal_codes(char *line)
{
    char *out = line;

    for (const char *in = line; *in;) {
        size_t length = terminal_code_length(in);

        if (length)
            in += length;
        else
            *out++ = *in++;
    }
    *out = '\0';
}

static void finish_line(struct line_cutter *cutter)
{
    char *rest = cutter->line;

    rest[cutter->length] = '\0';
    cutter->length = 0;
    if (strpbrk(rest, "\\#^<&"))
        unescape(rest);
    if (strpbrk(rest, "[\033"))
        remove_terminal_codes(rest);
    while (rest) {
        const char *line = strsep(&rest, "\n\r");

        /* What follows a JSON string's last line break is no line of the program's. */
        if (line[strspn(line, " ")] &&
            !(line[0] == '"' && strchr(",}", line[1]) && strncmp(line, "\", line", 7) != 0))
            cutter->handle(cutter->context, line, cutter->number);
    }
}

void plain_lines_add(struct line_cutter *cutter, const char *text, size_t length)
{
    for (const char *end = text + length; text < end; text++) {
        if (*text && *text != '\n') /* Log rotation and crashes leave holes of zeros. */
            cutter->line[cutter->length++] = *text;
        if (*text == '\n' || cutter->length == LONGEST_LINE_BYTES)
            finish_line(cutter);
        cutter->number += *text == '\n';
    }
}
