#include "cli/input.h"

#include <inttypes.h>
#include <sys/resource.h>

#include "read/folder.h"
#include "read/message/message.h"
#include "symbols/frame_names.h"
#include "util/figure.h"

int input_parse_options(struct input *input, const struct command *command,
                        const struct option_spec *options, int argc, char **argv)
{
    const struct option_spec shared[] = {
        {"json", NULL, "Print JSON", .flag = &input->json},
        {"device", "N", "Only this GPU, as the process numbers it", .number = &input->device},
        {"rank", "N", "Only the process of this rank", .number = &input->rank},
        {"own", "PATTERN", "Your own code is the files that match; may be repeated",
         .words = &input->own},
        {0},
    };
    ARRAY(struct option_spec) all = {0};

    *input = (struct input){.device = UNKNOWN, .rank = UNKNOWN};
    for (; options && options->name; options++)
        array_push(&all, *options);
    for (size_t i = 0; i < COUNT_OF(shared); i++)
        array_push(&all, shared[i]);

    int count = options_parse(command, all.items, OPERANDS_ANYWHERE, argc, argv);
    array_free(&all);
    return count;
}

void input_parse(struct input *input, const struct command *command,
                 const struct option_spec *options, int argc, char **argv)
{
    if (input_parse_options(input, command, options, argc, argv) != 1)
        fail("%s takes one trace, folder of traces or snapshot, as in `%s`", command->name,
             command->example);
    input->path = argv[0];
}

static int64_t rank_of(const struct trace *trace)
{
    return tables_number(&trace->tables, "rank");
}

static int by_rank(const void *left, const void *right)
{
    const struct trace *first = *(struct trace *const *)left;
    const struct trace *second = *(struct trace *const *)right;

    return compare_ranks(rank_of(first), first->path, rank_of(second), second->path);
}

/* The usual limit of 1,024 descriptors is below what a large job's folder needs. */
static void allow_open_files(size_t count)
{
    const size_t spare = 64;
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < count + spare) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static bool is_chosen(const struct input *input, const struct trace *trace, size_t file_count)
{
    /* A lone process without a launcher is rank 0. */
    int64_t rank = known_or(rank_of(trace), file_count == 1 ? 0 : UNKNOWN);

    /* One log holds every rank. */
    return !is_known(input->rank) || rank == input->rank || trace_messages(trace);
}

struct trace *input_open_file(const struct input *input, const char *path, struct error *error)
{
    struct trace *trace = trace_open(path, error);

    if (!trace || input->takes_logs || !trace_messages(trace))
        return trace;
    error_set(error,
              "%s is a log, and not a trace: `vramtrace explain` reads its out-of-memory message",
              trace->path);
    trace_close(trace);
    return NULL;
}

bool input_open(struct input *input, struct error *error)
{
    path_list paths = {0};

    if (!input_list_files(input->path, &paths, error))
        return false;
    allow_open_files(paths.count);
    array_for_each (path, &paths) {
        struct trace *trace = input_open_file(input, *path, error);

        if (trace && is_chosen(input, trace, paths.count))
            array_push(&input->traces, trace);
        else if (trace)
            trace_close(trace);
        else if (++input->unreadable < paths.count)
            warning("%s", error->message);
    }
    if (!input->traces.count && input->unreadable < paths.count)
        error_set(error, "%s has no process of rank %" PRId64 ": leave out --rank to see them all",
                  input->path, input->rank);
    path_list_free(&paths);
    array_sort(&input->traces, by_rank);
    array_for_each (trace, &input->traces)
        frame_names_complete(*trace);
    return input->traces.count > 0;
}

void input_close(struct input *input)
{
    array_for_each (trace, &input->traces)
        trace_close(*trace);
    array_free(&input->traces);
    array_free(&input->own);
}
