/* Ranks write into one log at once, so each has a stream of its own. A stream's text is squeezed
 * and scanned through a small window. A format's opening starts a message, and that format's
 * details fill it in until they are out of reach or another message starts. */
#include "read/message/scanner.h"

#include <ctype.h>

#include "read/message/formats.h"
#include "read/message/line_prefix.h"
#include "read/message/log_lines.h"
#include "read/message/pattern.h"
#include "read/message/traceback.h"
#include "util/text.h"

#define MOST_STREAMS 4096
#define WINDOW_BYTES 4096
/* How far apart, in squeezed characters, the parts of one failure's message can be. */
#define REACH 700
#define ASCII 128

struct line_start {
    uint64_t position;
    int64_t number, rank;
};

/* Positions count squeezed characters from the stream's start. */
struct stream {
    ARRAY(char) text; /* What has not been scanned. */
    uint64_t position;
    ARRAY(struct line_start) lines;
    char last, gap; /* The last character that was kept, and what was dropped since. */

    struct traceback traceback;
    uint64_t traceback_position;

    const struct message_format *format; /* Of the open message, or NULL. */
    struct oom_message message;
    struct traceback message_traceback;
    uint64_t match_position;
    bool began_in_bfc;
};

struct scanner {
    struct tables *tables;
    message_list *messages;
    int64_t left_out;
    ARRAY(struct stream) streams;
    struct map stream_of_rank; /* Indexes. The first stream has no rank. */
    size_t current;
    bool awaits_number;
    uint64_t formats_starting[ASCII][ASCII]; /* By their first two characters, as a set of rows. */
};

int64_t message_request(const struct oom_message *message)
{
    int64_t elements = message->figures[FIGURE_ELEMENTS];
    int64_t element_bytes = message->figures[FIGURE_ELEMENT_BYTES];
    int64_t product;

    if (!is_known(elements) || !is_known(element_bytes) ||
        __builtin_mul_overflow(elements, element_bytes, &product))
        return message->figures[FIGURE_REQUESTED];
    return product;
}

/* A launcher's summary repeats a rank's message without the rank. */
static bool repeats(const struct oom_message *message, const struct oom_message *earlier)
{
    return message->source == earlier->source &&
           (message->rank == earlier->rank || !is_known(message->rank)) &&
           !memcmp(message->figures, earlier->figures, sizeof message->figures) &&
           !memcmp(message->processes, earlier->processes, sizeof message->processes);
}

static void keep_message(struct scanner *scanner, struct stream *stream)
{
    array_for_each (earlier, scanner->messages) {
        if (repeats(&stream->message, earlier)) {
            earlier->count++;
            return;
        }
    }
    if (scanner->messages->count == MOST_MESSAGES) {
        scanner->left_out++;
        return;
    }
    stream->message.stack = traceback_define(&stream->message_traceback, scanner->tables);
    array_push(scanner->messages, stream->message);
}

static void close_message(struct scanner *scanner, struct stream *stream)
{
    if (stream->format)
        keep_message(scanner, stream);
    stream->format = NULL;
    traceback_clear(&stream->message_traceback);
}

static void forget_figures(int64_t figures[FIGURE_COUNT])
{
    for (int i = 0; i < FIGURE_COUNT; i++)
        figures[i] = UNKNOWN;
}

/* The first value wins, since later text may belong to something else. */
static void take_figures(struct oom_message *message, int64_t figures[FIGURE_COUNT])
{
    struct listed_process process = {figures[FIGURE_PROCESS_ID], figures[FIGURE_PROCESS_BYTES]};

    if (is_known(process.bytes) && message->process_count < MOST_LISTED_PROCESSES)
        message->processes[message->process_count++] = process;
    figures[FIGURE_PROCESS_ID] = figures[FIGURE_PROCESS_BYTES] = UNKNOWN;
    for (int i = 0; i < FIGURE_COUNT; i++)
        message->figures[i] = known_or(message->figures[i], figures[i]);
}

static bool restates_bfc(const struct stream *stream, const int64_t figures[FIGURE_COUNT])
{
    struct oom_message later = {0};

    memcpy(later.figures, figures, sizeof later.figures);

    int64_t size = known_or(message_request(&later), figures[FIGURE_NEEDED]);
    int64_t logged = message_request(&stream->message);
    /* The allocator's own line rounds the size to three digits or more. */
    return stream->began_in_bfc &&
           (!is_known(size) || !is_known(logged) || llabs(size - logged) <= logged / 100);
}

static void begin_message(struct scanner *scanner, struct stream *stream, uint64_t position)
{
    const struct line_start *line = array_last(&stream->lines);

    while (line > stream->lines.items && line->position > position)
        line--;
    close_message(scanner, stream);
    stream->message = (struct oom_message){.rank = line->rank, .line = line->number, .count = 1};
    forget_figures(stream->message.figures);
    stream->began_in_bfc = false;
}

static void open_format(struct scanner *scanner, struct stream *stream,
                        const struct message_format *format, int64_t figures[FIGURE_COUNT],
                        uint64_t position)
{
    bool is_near = stream->format && position < stream->match_position + REACH;
    bool follows_vague = is_near && stream->message.is_vague;

    if (format->role == FORMAT_VAGUE && is_near)
        return;
    if (!follows_vague && !(format->role == FORMAT_RESTATES_BFC && restates_bfc(stream, figures)))
        begin_message(scanner, stream, position);
    if (stream->traceback.frames.count && position < stream->traceback_position + REACH) {
        traceback_clear(&stream->message_traceback);
        stream->message_traceback = stream->traceback;
        stream->traceback = (struct traceback){0};
    }
    stream->format = format;
    stream->message.source = format->source;
    stream->message.is_vague = format->role == FORMAT_VAGUE;
    stream->match_position = position;
    stream->began_in_bfc |= format->role == FORMAT_OPENS_BFC || format->role == FORMAT_RESUMES_BFC;
    take_figures(&stream->message, figures);
}

/* Both return how far to move on, or 0 if nothing matches at `index`. */
static size_t match_opening(struct scanner *scanner, struct stream *stream, size_t index)
{
    const char *text = stream->text.items + index;
    int64_t figures[FIGURE_COUNT];

    for (uint64_t rows = scanner->formats_starting[(int)text[0]][(int)text[1]]; rows;
         rows &= rows - 1) {
        const struct message_format *format = &message_formats[__builtin_ctzll(rows)];

        if (format->role == FORMAT_RESUMES_BFC && stream->format &&
            stream->format->role == FORMAT_OPENS_BFC)
            continue;
        forget_figures(figures);

        size_t length = pattern_match(format->opening, text, figures);
        if (length) {
            open_format(scanner, stream, format, figures, stream->position + index);
            return format->role == FORMAT_VAGUE ? 1 : length; /* A better one may overlap it. */
        }
    }
    return 0;
}

static size_t match_detail(struct stream *stream, size_t index)
{
    const char *text = stream->text.items + index;
    uint64_t position = stream->position + index;
    int64_t figures[FIGURE_COUNT];

    /* The BFC allocator lists every chunk before it gives its totals. */
    if (!stream->format || !stream->format->details ||
        (position > stream->match_position + REACH && stream->format->role != FORMAT_OPENS_BFC))
        return 0;
    for (const char *const *detail = stream->format->details; *detail; detail++) {
        if (**detail == '{' ? !isdigit(*text) : pattern_squeeze(**detail) != *text)
            continue;
        forget_figures(figures);

        size_t length = pattern_match(*detail, text, figures);
        if (length) {
            take_figures(&stream->message, figures);
            stream->match_position = position;
            return length;
        }
    }
    return 0;
}

/* Leaves `lookahead` characters, in which a match may start that needs more text. */
static void scan(struct scanner *scanner, struct stream *stream, size_t lookahead)
{
    size_t index = 0;
    size_t passed_lines = 0;

    array_reserve(&stream->text, stream->text.count + 1);
    stream->text.items[stream->text.count] = '\0';
    while (index + lookahead < stream->text.count) {
        size_t length = match_opening(scanner, stream, index);

        if (!length)
            length = match_detail(stream, index);
        index += length ? length : 1;
    }
    stream->text.count -= index;
    stream->position += index;
    memmove(stream->text.items, stream->text.items + index, stream->text.count);

    while (passed_lines + 1 < stream->lines.count &&
           stream->lines.items[passed_lines + 1].position <= stream->position)
        passed_lines++;
    stream->lines.count -= passed_lines;
    if (passed_lines)
        memmove(stream->lines.items, stream->lines.items + passed_lines,
                stream->lines.count * sizeof(struct line_start));
}

static void add_text(struct stream *stream, const char *text, struct line_start line)
{
    size_t count = stream->text.count;

    array_reserve(&stream->text, count + 2 * strlen(text));
    for (; *text; text++) {
        char kept = pattern_squeeze(*text);

        if (!kept) {
            stream->gap = (char)(stream->gap ? stream->gap : ' ');
            continue;
        }
        if (stream->gap && isdigit(kept) && isdigit(stream->last))
            stream->text.items[count++] = stream->gap;
        stream->text.items[count++] = stream->last = kept;
        stream->gap = 0;
    }
    stream->gap = '\n';
    line.position = stream->position + stream->text.count;
    if (count > stream->text.count)
        array_push(&stream->lines, line);
    stream->text.count = count;
}

/* A line without a rank may be the wrapped end of the one before it, so it stays in that stream. */
static struct stream *stream_for(struct scanner *scanner, int64_t rank)
{
    if (is_known(rank)) {
        if (!map_get(&scanner->stream_of_rank, (uint64_t)rank) &&
            scanner->streams.count < MOST_STREAMS) {
            map_put(&scanner->stream_of_rank, (uint64_t)rank, scanner->streams.count);
            array_extend(&scanner->streams, scanner->streams.count + 1);
        }
        scanner->current = map_get(&scanner->stream_of_rank, (uint64_t)rank);
    }
    return &scanner->streams.items[scanner->current];
}

static void handle_line(void *context, const char *line, uint64_t number)
{
    struct scanner *scanner = context;
    struct line_start start = {.number = (int64_t)number};
    const char *text = line_prefix_skip(line, &start.rank);

    /* "on device" and "0: " are one message, unless every line has such a label. */
    if (isdigit((unsigned char)*line) && scanner->awaits_number) {
        text = line;
        start.rank = UNKNOWN;
    }
    scanner->awaits_number = text == line && text_ends_with(text, "on device");

    struct stream *stream = stream_for(scanner, start.rank);
    if (is_traceback_line(text)) {
        scan(scanner, stream, 0);
        if (stream->position > stream->traceback_position + REACH)
            traceback_clear(&stream->traceback);
        traceback_add_line(&stream->traceback, text);
        stream->traceback_position = stream->position;
    }
    add_text(stream, text, start);
    if (stream->text.count > WINDOW_BYTES)
        scan(scanner, stream, PATTERN_MAX_MATCH);
}

static void index_formats(struct scanner *scanner)
{
    for (size_t row = 0; row < message_format_count; row++) {
        const char *opening = message_formats[row].opening;

        scanner->formats_starting[(int)pattern_squeeze(opening[0])]
                                 [(int)pattern_squeeze(opening[1])] |= (uint64_t)1 << row;
    }
}

int64_t messages_scan(struct byte_source *source, struct tables *tables, message_list *messages)
{
    struct scanner *scanner = memory_zeroed(1, sizeof *scanner);

    scanner->tables = tables;
    scanner->messages = messages;
    array_extend(&scanner->streams, 1);
    index_formats(scanner);
    log_lines_read(source, handle_line, scanner);
    array_for_each (stream, &scanner->streams) {
        scan(scanner, stream, 0);
        close_message(scanner, stream);
        traceback_clear(&stream->traceback);
        array_free(&stream->text);
        array_free(&stream->lines);
    }

    int64_t left_out = scanner->left_out;
    array_free(&scanner->streams);
    map_free(&scanner->stream_of_rank);
    free(scanner);
    return left_out;
}
