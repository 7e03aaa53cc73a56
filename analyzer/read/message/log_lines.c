#include "read/message/log_lines.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "util/array.h"

#define ESCAPE '\033'
#define MAX_UTF8_BYTES 4

enum encoding { ENCODING_BYTES, ENCODING_UTF16_LITTLE, ENCODING_UTF16_BIG };

struct line_reader {
    log_line_handler *handle;
    void *context;
    uint64_t number;
    size_t length;
    char line[LOG_MAX_LINE_BYTES + MAX_UTF8_BYTES + 1];
};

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

static char *put_utf8(char *out, uint32_t code)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    int trailing = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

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

/* Text that was escaped twice has more backslashes, so a run of them counts as one. In the path
 * of a traceback's frame they are Windows's, and "\new" is no line break. */
static void unescape(char *line)
{
    const size_t opening_length = strlen(FRAME_OPENING);
    char *out = line;
    bool in_path = false;

    for (const char *in = line; *in;) {
        uint32_t code = 0;

        if (in[0] == '\\' && in[1] == '\\') {
            in++;
            continue;
        }
        size_t length = strchr("\\#^<&", *in) ? read_escape(in, &code) : 0;
        if (length && (!in_path || *in != '\\' || code == '"' || code >= 0x80)) {
            out = put_utf8(out, code);
            in += length;
        } else {
            *out++ = *in++;
        }
        if (out[-1] == '"')
            in_path = (size_t)(out - line) >= opening_length &&
                      !memcmp(out - opening_length, FRAME_OPENING, opening_length);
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

static void finish_line(struct line_reader *reader)
{
    char *rest = reader->line;

    rest[reader->length] = '\0';
    reader->length = 0;
    if (strpbrk(rest, "\\#^<&"))
        unescape(rest);
    if (strpbrk(rest, "[\033"))
        remove_terminal_codes(rest);
    while (rest) {
        const char *line = strsep(&rest, "\n\r");

        /* A notebook's file keeps each line as a string in a list. */
        if (*line && strcmp(line, "\",") != 0)
            reader->handle(reader->context, line, reader->number);
    }
}

static void add_byte(struct line_reader *reader, char byte)
{
    if (byte == '\n') {
        finish_line(reader);
        reader->number++;
    } else if (byte) { /* PowerShell appends UTF-16 to a log that began in another encoding. */
        reader->line[reader->length++] = byte;
        if (reader->length == LOG_MAX_LINE_BYTES)
            finish_line(reader);
    }
}

/* Without a byte order mark, UTF-16 shows by a zero in every second byte. */
static enum encoding detect_encoding(const uint8_t *start, size_t length)
{
    if (length < 4)
        return ENCODING_BYTES;
    if ((start[0] == 0xff && start[1] == 0xfe) || (start[0] && !start[1] && !start[3]))
        return ENCODING_UTF16_LITTLE;
    if ((start[0] == 0xfe && start[1] == 0xff) || (start[1] && !start[0] && !start[2]))
        return ENCODING_UTF16_BIG;
    return ENCODING_BYTES;
}

static void read_utf16(struct byte_source *source, bool big_endian, struct line_reader *reader)
{
    uint32_t previous = 0;

    for (; byte_source_need(source, 2); source->next += 2) {
        uint32_t unit = (uint32_t)source->next[!big_endian] << 8 | source->next[big_endian];
        uint32_t code = unit;
        char bytes[MAX_UTF8_BYTES];

        if ((unit & 0xfc00) == 0xdc00)
            code = 0x10000 + ((previous & 0x3ff) << 10 | (unit & 0x3ff));
        previous = unit;
        if ((unit & 0xfc00) == 0xd800)
            continue;
        for (const char *byte = bytes, *end = put_utf8(bytes, code); byte < end; byte++)
            add_byte(reader, *byte);
    }
}

void log_lines_read(struct byte_source *source, log_line_handler *handle, void *context)
{
    struct line_reader reader = {.handle = handle, .context = context, .number = 1};

    byte_source_need(source, 4);
    enum encoding encoding = detect_encoding(source->next, byte_source_available(source));
    if (encoding != ENCODING_BYTES) {
        read_utf16(source, encoding == ENCODING_UTF16_BIG, &reader);
    } else {
        for (; byte_source_need(source, 1); source->next = source->end) {
            for (const uint8_t *byte = source->next; byte < source->end; byte++)
                add_byte(&reader, (char)*byte);
        }
    }
    finish_line(&reader);
}
