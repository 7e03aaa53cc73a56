#include "read/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "read/byte_source.h"
#include "read/foreign.h"
#include "read/message/message.h"
#include "read/profile/reader.h"
#include "read/snapshot/reader.h"
#include "read/snapshot/wrappings.h"
#include "read/vrt_reader.h"
#include "util/progress.h"

static const struct input_format *const formats[] = {
    &vrt_format,
    &snapshot_format,
    &profile_format,
};

/* Returns a seekable copy of a pipe, or -1. */
static int spool(int source)
{
    char buffer[1 << 16];
    int copy = memfd_create("vramtrace-input", MFD_CLOEXEC);

    while (copy >= 0) {
        ssize_t length = read(source, buffer, sizeof buffer);

        if (length == 0 && lseek(copy, 0, SEEK_SET) == 0)
            return copy;
        if (length <= 0 || write(copy, buffer, (size_t)length) != length)
            break;
    }
    if (copy >= 0)
        close(copy);
    return -1;
}

static int open_seekable(const char *path)
{
    if (strcmp(path, "-") == 0)
        return spool(STDIN_FILENO);

    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0 || lseek(descriptor, 0, SEEK_CUR) == 0)
        return descriptor;

    int copy = spool(descriptor);
    close(descriptor);
    return copy;
}

/* A log that was emptied while its writer went on starts with a hole. */
static bool is_text_after_zeros(struct byte_source *file)
{
    while (byte_source_need(file, 1) && !*file->next)
        file->next++;

    const size_t length = byte_source_head(file);
    return log_format.recognises(file->next, length);
}

/* `file` is unpacked already, if it was packed. */
static bool choose_format(struct trace *trace, struct byte_source *file, struct error *error)
{
    const size_t length = byte_source_head(file);

    if (file->is_packed && length > 0 && vrt_format.recognises(file->next, length))
        return error_set(error, "%s is a trace that was packed again: unpack it first",
                         trace->path);
    if (!snapshot_is_from_torch_save(file->next, length) &&
        foreign_file_refuse(file->next, length, trace->path, error))
        return false;
    for (size_t i = 0; length > 0 && i < COUNT_OF(formats); i++) {
        if (formats[i]->recognises(file->next, length)) {
            trace->format = formats[i];
            return true;
        }
    }
    if (is_text_after_zeros(file)) {
        trace->format = trace->message_sources ? &log_format : NULL;
        return trace->format ||
               error_set(error, "%s is text, and not a trace: `vramtrace explain` reads a log",
                         trace->path);
    }
    if (file->problem)
        return error_set(error, "%s %s", trace->path, file->problem);
    if (!byte_source_available(file))
        return error_set(error, "%s is %s: " HOW_TO_RECORD, trace->path,
                         length ? "nothing but zeros, and not a trace" : "empty");
    return error_set(error,
                     "%s is not a trace or a PyTorch memory snapshot, nor text in UTF-8 or with a "
                     "byte order mark: save a log as UTF-8, or for a trace, " HOW_TO_RECORD,
                     trace->path);
}

static bool open_by_content(struct trace *trace, struct error *error)
{
    if (trace->descriptor < 0)
        return error_set(error, "cannot read %s: %s; check the path and its permissions",
                         trace->path, strerror(errno));

    struct byte_source *file = byte_source_open(trace->descriptor, NULL);
    bool chosen = choose_format(trace, file, error);
    byte_source_close(file);
    return chosen && trace->format && trace->format->open(trace, error);
}

struct trace *trace_open(const char *path, struct error *error)
{
    return trace_open_or_log(path, NULL, error);
}

struct trace *trace_open_or_log(const char *path, const struct message_source *const *sources,
                                struct error *error)
{
    struct trace *trace = memory_zeroed(1, sizeof *trace);

    trace->message_sources = sources;
    trace->path = string_format("%s", strcmp(path, "-") == 0 ? "standard input" : path);
    tables_init(&trace->tables);
    trace->descriptor = open_seekable(path);
    if (!open_by_content(trace, error)) {
        trace_close(trace);
        return NULL;
    }
    return trace;
}

const struct input_format *trace_format_of(const char *path)
{
    struct trace trace = {.path = (char *)path};
    struct stat status;
    const bool is_plain = stat(path, &status) == 0 && S_ISREG(status.st_mode);
    const int descriptor = is_plain ? open(path, O_RDONLY | O_CLOEXEC) : -1;

    if (descriptor < 0)
        return NULL;

    struct byte_source *file = byte_source_open(descriptor, NULL);
    choose_format(&trace, file, &(struct error){""});
    if (trace.format == &snapshot_format &&
        snapshot_is_doubtful(file->next, byte_source_available(file)))
        trace.format = NULL;
    byte_source_close(file);
    close(descriptor);
    return trace.format;
}

void trace_close(struct trace *trace)
{
    if (!trace)
        return;
    if (trace->format)
        trace->format->close(trace);
    if (trace->descriptor >= 0)
        close(trace->descriptor);
    sentence_list_free(&trace->warnings);
    tables_free(&trace->tables);
    free(trace->path);
    free(trace);
}

bool trace_remove(const struct trace *trace)
{
    if (trace->format == &vrt_format)
        vrt_remove_journal(trace);
    return unlink(trace->path) == 0;
}

bool trace_read(struct trace *trace, struct event_batch *batch)
{
    if (trace->format->read && trace->format->read(trace, batch))
        return true;
    progress_clear();
    return false;
}

void trace_rewind(struct trace *trace)
{
    if (trace->format->rewind)
        trace->format->rewind(trace);
}

void trace_warn(struct trace *trace, const char *format, ...)
{
    char text[1024];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    array_for_each (earlier, &trace->warnings) {
        if (strcmp(*earlier, text) == 0)
            return;
    }
    array_push(&trace->warnings, string_copy(text, sizeof text));
}
