#include "cli/input.h"

#include <inttypes.h>

#include "frameworks/messages/programs.h"
#include "process/follow/asking.h"
#include "read/launches.h"
#include "symbols/frame_names.h"
#include "util/figure.h"
#include "util/parallel.h"

int input_parse_options(struct input *input, const struct command *command,
                        const struct option_spec *options, int argc, char **argv)
{
    const struct option_spec shared[] = {
        {"device", "N", "Only this GPU, as the process numbers it", .number = &input->device},
        {"rank", "N", "Only the process of this rank", .number = &input->rank},
        {"launch", "N", "Only this launch, of a folder that has several", .number = &input->launch},
        {"own", "PATTERN", "Your own code is the files that match; may be repeated",
         .words = &input->own},
        {0},
    };

    *input = (struct input){.device = UNKNOWN, .rank = UNKNOWN, .launch = UNKNOWN};
    return options_parse_both(command, options, shared, OPERANDS_ANYWHERE, argc, argv);
}

void input_parse(struct input *input, const struct command *command,
                 const struct option_spec *options, int argc, char **argv)
{
    if (input_parse_options(input, command, options, argc, argv) != 1)
        fail("%s takes one trace, folder of traces or snapshot, as in `%s`", command->name,
             command->example);
    input->path = argv[0];
}

void input_list(struct input *input)
{
    struct launches launches = {0};
    struct error error;
    const bool is_listed = input_list_files(input->path, &input->files, &error);

    input->has_no_traces = !is_listed && folder_list_recordings(input->path, &input->files);
    /* Only a trace names its launch, so the others need not be opened for that. */
    if ((!is_listed && !input->has_no_traces) ||
        !launches_read(&launches, input->path,
                       input->has_no_traces ? &(path_list){0} : &input->files, input->launch,
                       &error))
        fail("%s", error.message);
    launches_keep(&launches, input->launch, &input->files);
    launches_free(&launches);
}

bool input_is_job(const struct input *input)
{
    return input->files.count > 1 && !is_known(input->rank);
}

struct ranked_file {
    char *path;
    int64_t rank;
};

static void find_rank(const struct task *task, void *context)
{
    struct ranked_file *file = (struct ranked_file *)context + task->index;
    struct error reported_on_reading;
    struct trace *trace =
        is_known(file->rank) ? NULL : trace_open(file->path, &reported_on_reading);

    if (trace)
        file->rank = tables_number(&trace->tables, "rank");
    trace_close(trace);
}

static int by_rank(const void *left, const void *right)
{
    const struct ranked_file *first = left;
    const struct ranked_file *second = right;

    return compare_ranks(first->rank, first->path, second->rank, second->path);
}

void input_sort(struct input *input)
{
    path_list *paths = &input->files;

    /* One rank's files are in order already, and a pipe can be opened only once. */
    if (!input_is_job(input))
        return;

    struct ranked_file *files = memory_zeroed(paths->count, sizeof *files);
    for (size_t i = 0; i < paths->count; i++)
        files[i] = (struct ranked_file){
            paths->items[i],
            input->has_no_traces ? folder_rank_by_name(paths, paths->items[i]) : UNKNOWN};
    parallel_run(paths->count, find_rank, files);
    qsort(files, paths->count, sizeof *files, by_rank);
    for (size_t i = 0; i < paths->count; i++)
        paths->items[i] = files[i].path;
    free(files);
}

static enum opening judge(const struct input *input, const struct trace *trace, struct error *error)
{
    /* A lone process without a launcher is rank 0. */
    const int64_t rank =
        known_or(tables_number(&trace->tables, "rank"), input->files.count == 1 ? 0 : UNKNOWN);

    if (!trace_log(trace))
        return !is_known(input->rank) || rank == input->rank ? OPENING_DONE : OPENING_OTHER_RANK;
    /* One log holds every rank. */
    if (input->takes_logs)
        return OPENING_DONE;
    error_set(error,
              "%s is a log, and not a trace: `vramtrace explain` reads its out-of-memory message",
              trace->path);
    return OPENING_FAILED;
}

/* A snapshot does not say whose it is. */
static void name_rank(const struct input *input, struct trace *trace)
{
    const int64_t rank = folder_rank_by_name(&input->files, trace->path);

    if (is_known(rank) && !tables_property(&trace->tables, "rank"))
        tables_set_number(&trace->tables, "rank", (uint64_t)rank);
}

enum opening input_open_file(const struct input *input, const char *path, struct trace **trace,
                             struct error *error)
{
    *trace = trace_open_or_log(path, message_sources, error);
    if (*trace && input->asks_for_keepers && (*trace)->is_running &&
        judge(input, *trace, error) == OPENING_DONE && asking_begin(*trace) &&
        asking_finish(*trace)) {
        trace_close(*trace);
        *trace = trace_open(path, error);
    }

    if (*trace && input->has_no_traces)
        name_rank(input, *trace);

    const enum opening opening = *trace ? judge(input, *trace, error) : OPENING_FAILED;
    if (opening == OPENING_DONE)
        frame_names_complete(*trace);
    else
        trace_close(*trace);
    return opening;
}

bool input_check_opened(const struct input *input, const sentence_list *unreadable, size_t opened,
                        struct error *error)
{
    for (size_t i = 0; i < unreadable->count; i++) {
        /* Where no file can be read, the last one's reason is the error. */
        if (i + 1 == input->files.count)
            return error_set(error, "%s", unreadable->items[i]);
        warning("%s", unreadable->items[i]);
    }
    return opened > 0 ||
           error_set(error,
                     "%s has no process of rank %" PRId64 ": leave out --rank to see them all",
                     input->path, input->rank);
}

void input_close(struct input *input)
{
    path_list_free(&input->files);
    array_free(&input->own);
}
