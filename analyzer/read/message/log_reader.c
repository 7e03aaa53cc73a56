#include "read/message/scanner.h"

/* Anything but a binary file. Zeros are let pass, because UTF-16 is full of them. */
static bool recognises(const uint8_t *head, size_t length)
{
    size_t letters = 0;
    size_t controls = 0;

    for (size_t i = 0; i < length; i++) {
        letters += head[i] >= ' ';
        controls += head[i] && head[i] < ' ' && !strchr("\b\t\n\r\033", head[i]);
    }
    /* Boxes and progress bars in UTF-16 have such bytes. */
    bool has_byte_order_mark = length >= 2 && head[0] + head[1] == 0xff + 0xfe;
    return has_byte_order_mark || controls * 16 < letters;
}

static int by_line(const void *left, const void *right)
{
    const struct oom_message *first = left;
    const struct oom_message *second = right;
    int order = COMPARE(first->line, second->line);

    return order ? order : COMPARE(first->rank, second->rank);
}

/* Programs print "CUDA out of memory" themselves when they catch the full message. */
static bool is_minor(const struct oom_message *message)
{
    return message->is_vague || is_known(message->figures[FIGURE_HARMLESS]);
}

static void drop_minor(message_list *messages)
{
    bool has_full[SOURCE_COUNT] = {false};
    size_t kept = 0;

    array_for_each (message, messages)
        has_full[message->source] |= !is_minor(message);
    /* The BFC allocator logs each driver call that fails while it tries smaller sizes. */
    has_full[SOURCE_CUDA] = has_full[SOURCE_TENSORFLOW] || has_full[SOURCE_JAX];
    array_for_each (message, messages) {
        if (!is_minor(message) || !has_full[message->source])
            messages->items[kept++] = *message;
    }
    messages->count = kept;
}

static bool open_log(struct trace *trace, struct error *error)
{
    struct byte_source *source = byte_source_open(trace->descriptor, trace->path);
    message_list *messages = memory_zeroed(1, sizeof *messages);
    int64_t left_out = messages_scan(source, &trace->tables, messages);
    const char *problem = source->problem;

    byte_source_close(source);
    trace->reader = messages;
    drop_minor(messages);
    array_sort(messages, by_line);
    if (problem && !messages->count)
        return error_set(error, "%s %s", trace->path, problem);
    if (problem)
        trace_warn(trace, "Only the start of the log was read. It %s.", problem);
    if (left_out)
        trace_warn(trace, "The log has %s more messages than the %s that were read.",
                   COUNT_TEXT(left_out), COUNT_TEXT(MOST_MESSAGES));
    return messages->count > 0 ||
           error_set(error,
                     "%s is not a trace or a PyTorch memory snapshot, and has no out-of-memory "
                     "message: record one with `vramtrace run -o DIR -- COMMAND`",
                     trace->path);
}

static bool read_nothing(struct trace *trace, struct event_batch *batch)
{
    (void)trace;
    (void)batch;
    return false;
}

static void rewind_nothing(struct trace *trace)
{
    (void)trace;
}

static void close_log(struct trace *trace)
{
    message_list *messages = trace->reader;

    array_free(messages);
    free(messages);
}

const struct input_format log_format = {
    "log", recognises, open_log, read_nothing, rewind_nothing, close_log,
};

const message_list *trace_messages(const struct trace *trace)
{
    return trace->format == &log_format ? trace->reader : NULL;
}
