#include "cli/job_input.h"

#include <inttypes.h>

#include "read/message/message.h"

static struct survey *survey_for(const struct input *input, struct trace *trace)
{
    return survey_trace(
        trace, &(struct survey_options){input->device, input->own.items, input->own.count});
}

void survey_close(struct survey *survey)
{
    struct trace *trace = survey ? survey->trace : NULL;

    survey_destroy(survey);
    trace_close(trace);
}

void survey_print_warnings(const struct survey *survey)
{
    array_for_each (text, &survey->trace->warnings)
        warning("%s: %s", survey->trace->path, *text);
}

struct survey *job_open_member(const struct input *input, const struct member *member)
{
    struct trace *trace;
    struct error error;

    error_set(&error, "%s changed while it was read: try again", member->path);
    if (input_open_file(input, member->path, &trace, &error) != OPENING_DONE)
        fail("%s", error.message);
    return survey_for(input, trace);
}

/* What came of one file. */
struct file_outcome {
    enum opening opening;
    char *why_unreadable;
    struct member *member; /* NULL unless it was chosen. */
};

struct reading {
    const struct input *input;
    survey_visitor *visit;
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

    struct survey *survey = survey_for(input, trace);
    if (survey->devices.count || !is_known(input->device) || trace_messages(trace)) {
        outcome->member = member_create(survey);
        if (reading->visit && reading->visit(survey, task, reading->context))
            return;
    }
    survey_close(survey);
}

bool job_try_read(struct job *job, const struct input *input, survey_visitor *visit, void *context,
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
        if (outcomes[i].member)
            array_push(&job->members, outcomes[i].member);
        if (outcomes[i].why_unreadable)
            array_push(&job->unreadable, outcomes[i].why_unreadable);
    }
    free(outcomes);
    if (!input_check_opened(input, &job->unreadable, opened, error))
        return false;
    if (!job->members.count)
        return error_set(
            error, "%s shows no use of GPU %" PRId64 ": leave out --device to see which were used",
            input->path, input->device);
    job_finish(job);
    return true;
}

struct job job_read(const struct input *input, survey_visitor *visit, void *context)
{
    struct job job;
    struct error error;

    if (!job_try_read(&job, input, visit, context, &error))
        fail("%s", error.message);
    return job;
}

bool surveys_keep(struct survey *survey, const struct task *task, void *surveys)
{
    task_await_turn(task);
    array_push((survey_list *)surveys, survey);
    return true;
}

void surveys_close(survey_list *surveys)
{
    array_for_each (survey, surveys)
        survey_close(*survey);
    array_free(surveys);
}
