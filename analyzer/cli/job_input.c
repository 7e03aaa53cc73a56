#include "cli/job_input.h"

#include <inttypes.h>

#include "advice/notes.h"
#include "read/message/message.h"

static struct results *results_for(const struct input *input, struct trace *trace)
{
    return results_of(trace, &(struct results_options){input->device, input->own.items,
                                                       input->own.count, input->for_details, NULL});
}

void results_close(struct results *results)
{
    struct trace *trace = results ? results->trace : NULL;

    results_destroy(results);
    trace_close(trace);
}

void results_print_warnings(const struct results *results)
{
    array_for_each (text, &results->trace->warnings)
        warning("%s: %s", results->trace->path, *text);
}

struct results *job_open_process(const struct input *input, const struct job_process *process)
{
    struct trace *trace;
    struct error error;

    error_set(&error, "%s changed while it was read: try again", process->path);
    if (input_open_file(input, process->path, &trace, &error) != OPENING_DONE)
        fail("%s", error.message);
    return results_for(input, trace);
}

/* What came of one file. */
struct file_outcome {
    enum opening opening;
    char *why_unreadable;
    struct job_process *process; /* NULL unless it was chosen. */
};

struct reading {
    const struct input *input;
    results_visitor *visit;
    void *context;
    struct file_outcome *outcomes; /* Each task writes only its own. */
};

static void read_file(const struct task *task, void *context)
{
    const struct reading *reading = context;
    const struct input *input = reading->input;
    struct file_outcome *outcome = &reading->outcomes[task->index];
    struct trace *trace;
    struct error error;

    outcome->opening = input_open_file(input, input->files.items[task->index], &trace, &error);
    if (outcome->opening == OPENING_FAILED)
        outcome->why_unreadable = string_format("%s", error.message);
    if (outcome->opening != OPENING_DONE)
        return;

    struct results *results = results_for(input, trace);
    if (results->devices.count || !is_known(input->device) || trace_log(trace)) {
        outcome->process = process_create(results);
        outcome->process->why_partial = why_partial(results);
        outcome->process->notes = notes_on_trace(results);
        notes_add_on_assumed_values(&outcome->process->assumptions, results);
        if (reading->visit && reading->visit(results, task, reading->context))
            return;
    }
    results_close(results);
}

bool job_try_read(struct job *job, const struct input *input, results_visitor *visit, void *context,
                  struct error *error)
{
    const size_t count = input->files.count;
    struct file_outcome *outcomes = memory_zeroed(count, sizeof *outcomes);
    size_t opened = 0;

    /* A file that was named by itself may have siblings. */
    *job = (struct job){.is_selection = is_known(input->device) || is_known(input->rank) ||
                                        !input_is_folder(input->path)};
    parallel_run(count, read_file, &(struct reading){input, visit, context, outcomes});
    for (size_t i = 0; i < count; i++) {
        opened += outcomes[i].opening == OPENING_DONE;
        if (outcomes[i].process)
            array_push(&job->processes, outcomes[i].process);
        if (outcomes[i].why_unreadable)
            array_push(&job->unreadable, outcomes[i].why_unreadable);
    }
    free(outcomes);
    if (!input_check_opened(input, &job->unreadable, opened, error))
        return false;
    if (!job->processes.count)
        return error_set(
            error, "%s shows no use of GPU %" PRId64 ": leave out --device to see which were used",
            input->path, input->device);
    job_finish(job);
    return true;
}

struct job job_read(const struct input *input, results_visitor *visit, void *context)
{
    struct job job;
    struct error error;

    if (!job_try_read(&job, input, visit, context, &error))
        fail("%s", error.message);
    return job;
}

bool results_keep(struct results *results, const struct task *task, void *all_results)
{
    task_await_turn(task);
    array_push((results_list *)all_results, results);
    return true;
}

void results_list_close(results_list *all_results)
{
    array_for_each (results, all_results)
        results_close(*results);
    array_free(all_results);
}
