#include "read/foreign.h"
#include "read/json/notebook.h"
#include "read/message/scanner.h"
#include "read/plain_lines.h"

/* Anything but a binary file. Zeros are let pass, since a log may have a hole of them. */
static bool recognises(const uint8_t *head, size_t length)
{
    size_t letters = 0;
    size_t controls = 0;

    for (size_t i = 0; i < length; i++) {
        letters += head[i] >= ' ';
        controls += head[i] && head[i] < ' ' && !strchr("\b\t\n\r\033", head[i]);
    }
    return controls * 16 < letters;
}

static bool open_log(struct trace *trace, struct error *error)
{
    struct byte_source *source = byte_source_open(trace->descriptor, trace->path);
    struct log *log = trace->reader = memory_zeroed(1, sizeof *log);
    struct line_cutter cutter = {scanner_add_line, scanner_create(trace, log), .number = 1};
    struct error problem = {""}, refusal;

    foreign_text_refuse(source, trace->path, &refusal);
    if (notebook_recognises(source))
        notebook_read_outputs(source, &cutter, &problem);
    for (; !*problem.message && byte_source_need(source, 1); source->next = source->end)
        plain_lines_add(&cutter, (const char *)source->next, byte_source_available(source));
    plain_lines_add(&cutter, "\n", 1);
    if (source->problem)
        error_set(&problem, "%s", source->problem);
    byte_source_close(source);

    const int64_t left_out = scanner_finish(cutter.context);
    if (*problem.message && !log->messages.count)
        return error_set(error, "%s %s", trace->path, problem.message);
    if (*problem.message)
        trace_warn(trace, "Only the start of the log was read. It %s.", problem.message);
    if (left_out)
        trace_warn(trace, "The log has %s more messages than the %s that were read.",
                   COUNT_TEXT(left_out), COUNT_TEXT((int64_t)log->messages.count));
    return log->messages.count > 0 || error_set(error, "%s", refusal.message);
}

static void close_log(struct trace *trace)
{
    struct log *log = trace->reader;

    array_free(&log->messages);
    free(log);
}

const struct input_format log_format = {"log", recognises, open_log, .close = close_log};

const struct log *trace_log(const struct trace *trace)
{
    return trace->format == &log_format ? trace->reader : NULL;
}
