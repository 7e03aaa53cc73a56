/* Each line is squeezed, and searched for the start of a format's opening. Where one may start, the
 * writer's next lines are added without their prefix. That passage is matched against the opening,
 * and then against its details, until they are out of reach or another message starts. */
#include "read/message/scanner.h"

#include <ctype.h>

#include "read/message/failures.h"
#include "read/message/pattern.h"
#include "read/message/traceback.h"

#define LINES_AHEAD 1024
#define MOST_WRITERS 256 /* That take turns. */
/* How far apart, in squeezed characters, the parts of one message can be. */
#define REACH 700
#define VAGUE_REACH 130
#define ASCII 128

struct row {
    const struct message_format *format;
    const struct message_source *source;
    char head[24];  /* How its opening starts, squeezed. */
    uint16_t later; /* The next row that starts with the same two characters, plus one. */
};

struct origin {
    uint16_t line, offset; /* The line counts from the passage's first. */
};

struct scanner {
    const struct message_source *const *sources;
    struct log *log;
    ARRAY(struct row) rows;
    uint16_t first_row[ASCII][ASCII]; /* Plus one. For a second character of 0, any row. */
    struct log_window window;
    struct failures failures;
    struct traceback_reader tracebacks;

    struct prefix prefix;
    ARRAY(char) text;
    ARRAY(struct origin) origins;
    int64_t next;        /* The line to consider next for the passage. */
    bool after_stranger; /* The line before that was another writer's. */
    int64_t last_opened; /* The line in which the latest full message began, plus one. */
};

/* Whether a string of a JSON record ends here, and another field follows. */
static bool ends_field(const char *text)
{
    const char *key = *text == '"' && text[1] == ',' ? text + 2 + (text[2] == ' ') : "";

    return *key == '"' && !strncmp(strchrnul(key + 1, '"'), "\":", 2);
}

/* Returns where it stopped. */
static const char *add_text(struct scanner *scanner, int64_t index, const char *text)
{
    const char *line = window_line(&scanner->window, index)->text;
    /* A line of nothing but digits is the rest of a number. */
    int gap = text[strspn(text, "0123456789 ")] ? '\n' : -1;
    size_t count = scanner->text.count;

    array_reserve(&scanner->text, count + 2 * strlen(text) + 1);
    array_reserve(&scanner->origins, scanner->text.capacity);
    for (; *text && !ends_field(text); text++) {
        const char kept = pattern_squeeze(*text);
        struct origin *origin = &scanner->origins.items[count];

        origin[0] = origin[1] = (struct origin){index - scanner->prefix.index, text - line};
        if (gap > 0 && isdigit(kept) && count && isdigit(scanner->text.items[count - 1]))
            scanner->text.items[count++] = (char)gap;
        scanner->text.items[count] = kept;
        count += kept != 0;
        gap = kept ? 0 : gap ? gap : ' ';
    }
    scanner->text.items[scanner->text.count = count] = '\0';
    return text;
}

static void extend(struct scanner *scanner, size_t length)
{
    for (; scanner->text.count < length && scanner->next < scanner->window.end; scanner->next++) {
        if (scanner->next > scanner->prefix.index +
                                scanner->origins.items[scanner->text.count - 1].line + MOST_WRITERS)
            return;

        const char *text;
        const enum kinship kinship = prefix_compare(&scanner->prefix, scanner->next, &text);

        scanner->after_stranger = kinship == KIN_OTHER ||
                                  (kinship == KIN_NONE && scanner->after_stranger) ||
                                  window_line(&scanner->window, scanner->next)->claimed;
        if (!scanner->after_stranger)
            add_text(scanner, scanner->next, text);
    }
}

/* Neither "room" nor "layout of memory" is about running out. */
static bool starts_word(struct scanner *scanner, size_t at)
{
    const struct origin origin = scanner->origins.items[at];
    const char *text = window_line(&scanner->window, scanner->prefix.index + origin.line)->text;

    return !origin.offset || !isalpha((unsigned char)text[origin.offset - 1]) ||
           (islower(text[origin.offset - 1]) && isupper(text[origin.offset]));
}

/* Whether an opening starts at `at`, or may once the text goes on. */
static bool may_open(struct scanner *scanner, size_t at)
{
    const char *text = scanner->text.items + at;

    for (size_t next = scanner->first_row[(int)text[0]][(int)text[1]]; next;) {
        const struct row *row = &scanner->rows.items[next - 1];

        if (!strncmp(row->head, text, strnlen(text, strlen(row->head))))
            return strnlen(text, 4) == 4 || starts_word(scanner, at);
        next = row->later;
    }
    return false;
}

/* Returns the row with the longest match, a loose one only for want of another; or NULL. */
static const struct row *match_opening(struct scanner *scanner, size_t at, size_t *length)
{
    const char *text = scanner->text.items + at;
    const struct row *best = NULL;
    int64_t figures[FIGURE_COUNT];

    *length = 0;
    for (size_t next = scanner->first_row[(int)text[0]][(int)text[1]]; next;) {
        const struct row *row = &scanner->rows.items[next - 1];
        const size_t matched = strncmp(row->head, text, strlen(row->head))
                                   ? 0
                                   : pattern_match(row->format->opening, text, figures);
        const bool is_loose = row->format->role == FORMAT_LOOSE;
        const bool beats_best = best && is_loose != (best->format->role == FORMAT_LOOSE)
                                    ? !is_loose
                                    : matched > *length;

        if (matched && beats_best && (!is_loose || starts_word(scanner, at))) {
            *length = matched;
            best = row;
        }
        next = row->later;
    }
    return best;
}

/* Returns where the last detail ends; or 0 if `is_doubtful`, and one comes twice. */
static size_t read_details(struct scanner *scanner, struct oom_message *message, size_t end,
                           bool is_doubtful)
{
    const enum format_role role = message->format->role;
    int64_t figures[FIGURE_COUNT];
    uint64_t seen = 0;

    for (size_t at = end, length;
         message->format->details && at < end + (role < FORMAT_VAGUE ? REACH : VAGUE_REACH);
         at += length + !length) {
        extend(scanner, at + PATTERN_MAX_MATCH);

        const char first = scanner->text.items[at];
        const struct row *next = first ? match_opening(scanner, at, &length) : NULL;
        if (!first || (next && next->format->role < FORMAT_VAGUE))
            break;
        length = 0;
        for (const char *const *detail = message->format->details; *detail && !length; detail++) {
            const uint64_t bit = (uint64_t)1 << (detail - message->format->details);

            if (**detail == '{' ? isdigit(first) : pattern_squeeze(**detail) == first)
                length = pattern_match(*detail, scanner->text.items + at, figures);
            if (length && is_doubtful && (seen & bit) && !is_known(figures[FIGURE_PID]))
                return 0;
            seen |= length ? bit : 0;
        }
        if (length) {
            message_take_figures(message, figures);
            end = at + length;
        }
    }
    return end;
}

/* Returns how far into the passage the message goes. */
static size_t read_message(struct scanner *scanner, const struct row *row, size_t at, size_t own)
{
    const int64_t index = scanner->prefix.index;
    const char *text = scanner->text.items + at;
    struct oom_message message = {.source = row->source, .format = row->format, .count = 1};
    size_t end = at + pattern_match(row->format->opening, text, message.figures);

    message.line = window_line(&scanner->window, index)->number;
    message.stack = traceback_before(&scanner->tracebacks, &scanner->prefix);
    prefix_name_writer(&scanner->prefix, scanner->origins.items[at].offset, &message);
    if (message_is_vague(&message)) {
        /* Its figures may stand before it. So may a host's name, which must not pass for a GPU. */
        read_details(scanner, &message,
                     message_has(&message, FIGURE_HOST)
                         ? at + 1
                         : (size_t)larger((int64_t)at - VAGUE_REACH / 2, 0),
                     false);
        /* A better opening may overlap it. */
        end = row->format->role == FORMAT_VAGUE ? at + 1 : end < own ? end : own;
    } else {
        /* Writers without labels may be mixed beyond telling, and then only this line counts. */
        if (!scanner->prefix.labels && index && index <= scanner->last_opened &&
            !read_details(scanner, &(struct oom_message){.format = row->format}, end, true)) {
            scanner->text.items[scanner->text.count = own > end ? own : end] = '\0';
            scanner->next = scanner->window.end;
        }
        end = read_details(scanner, &message, end, false);
        scanner->last_opened = index + 1;
    }
    failures_add(&scanner->failures, &message, index);
    return end;
}

/* Returns where the next field of the line starts, or its end. */
static const char *scan_field(struct scanner *scanner, int64_t index, const char *text)
{
    scanner->prefix.index = index;
    scanner->text.count = 0;
    text = add_text(scanner, index, text);
    for (size_t at = 0, own = scanner->text.count, length; at < own; at++) {
        if (!may_open(scanner, at))
            continue;
        scanner->prefix = prefix_find(&scanner->window, index, scanner->origins.items[at].offset);
        scanner->next = index + 1;
        scanner->after_stranger = false;
        extend(scanner, own + 2);
        if (may_open(scanner, at))
            extend(scanner, at + PATTERN_MAX_MATCH);

        const struct row *row = match_opening(scanner, at, &length);
        for (size_t end = row ? read_message(scanner, row, at, own) : 0; at + 1 < end;) {
            const struct origin origin = scanner->origins.items[++at];

            window_line(&scanner->window, index + origin.line)->claimed = origin.offset + 1U;
        }
        scanner->text.items[scanner->text.count = own] = '\0';
    }
    return text + (*text != '\0');
}

static void scan_line(struct scanner *scanner, int64_t index)
{
    const struct log_line *line = window_line(&scanner->window, index);

    for (const char *text = line->text + line->claimed; *text;)
        text = scan_field(scanner, index, text);
}

void scanner_add_line(void *context, const char *text, int64_t number)
{
    struct scanner *scanner = context;
    struct log_line *line = &scanner->window.lines[scanner->window.end++ % WINDOW_LINES];

    free(line->text);
    line->text = string_copy(text, strlen(text));
    line->number = number;
    line->claimed = line->word_count = line->is_split = 0;
    for (size_t i = 0; scanner->sources[i]; i++) {
        for (const char *const *sign = scanner->sources[i]->signs; *sign; sign++)
            scanner->log->sources_seen |= (uint64_t)(strstr(text, *sign) != NULL) << i;
    }
    if (scanner->window.end > LINES_AHEAD)
        scan_line(scanner, scanner->window.end - LINES_AHEAD - 1);
}

static void add_row(struct scanner *scanner, struct row row)
{
    for (const char *at = row.format->opening;
         !strchr("{~", *at) && strlen(row.head) + 1 < sizeof row.head; at++)
        row.head[strlen(row.head)] = pattern_squeeze(*at);

    uint16_t *firsts = scanner->first_row[(int)row.head[0]];
    row.later = firsts[(int)row.head[1]];
    array_push(&scanner->rows, row);
    firsts[0] = firsts[(int)row.head[1]] = (uint16_t)scanner->rows.count;
}

struct scanner *scanner_create(struct trace *trace, struct log *log)
{
    struct scanner *scanner = memory_zeroed(1, sizeof *scanner);

    scanner->sources = trace->message_sources;
    scanner->log = log;
    scanner->failures.messages = &log->messages;
    traceback_reader_init(&scanner->tracebacks, &trace->tables);
    for (size_t i = 0; scanner->sources[i]; i++) {
        for (const struct message_format *format = scanner->sources[i]->formats;
             format && format->opening; format++)
            add_row(scanner, (struct row){format, scanner->sources[i], "", 0});
    }
    return scanner;
}

int64_t scanner_finish(struct scanner *scanner)
{
    for (int64_t i = larger(scanner->window.end - LINES_AHEAD, 0); i < scanner->window.end; i++)
        scan_line(scanner, i);
    failures_finish(&scanner->failures);

    const int64_t left_out = scanner->failures.left_out;
    for (size_t i = 0; i < WINDOW_LINES; i++)
        free(scanner->window.lines[i].text);
    traceback_reader_free(&scanner->tracebacks);
    array_free(&scanner->rows);
    array_free(&scanner->text);
    array_free(&scanner->origins);
    free(scanner);
    return left_out;
}
