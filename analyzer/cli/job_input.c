#include "cli/job_input.h"

#include "render/explain.h"
#include "render/job.h"
#include "symbols/frame_names.h"

bool job_list_files(const struct input *input, path_list *paths)
{
    struct error reported_on_opening;

    if (!is_known(input->rank) && input_list_files(input->path, paths, &reported_on_opening) &&
        paths->count > 1)
        return true;
    path_list_free(paths);
    return false;
}

struct ranked_file {
    char *path;
    int64_t rank;
};

static void find_rank(const struct task *task, void *context)
{
    struct ranked_file *file = (struct ranked_file *)context + task->index;
    struct error reported_on_reading;
    struct trace *trace = trace_open(file->path, &reported_on_reading);

    file->rank = trace ? tables_number(&trace->tables, "rank") : UNKNOWN;
    trace_close(trace);
}

static int by_rank(const void *left, const void *right)
{
    const struct ranked_file *first = left;
    const struct ranked_file *second = right;

    return compare_ranks(first->rank, first->path, second->rank, second->path);
}

void job_sort_files(path_list *paths)
{
    struct ranked_file *files = memory_zeroed(paths->count, sizeof *files);

    for (size_t i = 0; i < paths->count; i++)
        files[i].path = paths->items[i];
    parallel_run(paths->count, find_rank, files);
    qsort(files, paths->count, sizeof *files, by_rank);
    for (size_t i = 0; i < paths->count; i++)
        paths->items[i] = files[i].path;
    free(files);
}

struct survey *job_open_file(const struct input *input, const char *path, struct error *error)
{
    struct trace *trace = input_open_file(input, path, error);

    if (!trace)
        return NULL;
    frame_names_complete(trace);
    return survey_for(input, trace);
}

struct survey *job_open_member(const struct input *input, const struct member *member)
{
    struct error error;
    struct survey *survey = job_open_file(input, member->path, &error);

    if (!survey)
        fail("%s", error.message);
    return survey;
}

void job_close_member(struct survey *survey)
{
    struct trace *trace = survey ? survey->trace : NULL;

    survey_destroy(survey);
    trace_close(trace);
}

/* Each task writes only its own item of `members` and `errors`. */
struct reading {
    const struct input *input;
    const path_list *paths;
    survey_visitor *visit;
    void *context;
    struct member **members;
    char **errors;
};

static void read_member(const struct task *task, void *context)
{
    struct reading *reading = context;
    struct error error;
    struct survey *survey =
        job_open_file(reading->input, reading->paths->items[task->index], &error);

    if (!survey) {
        reading->errors[task->index] = string_format("%s", error.message);
    } else if (survey_is_chosen(reading->input, survey)) {
        reading->members[task->index] = member_create(survey);
        if (reading->visit)
            reading->visit(survey, task, reading->context);
    }
    job_close_member(survey);
}

struct job job_read(const struct input *input, const path_list *paths, survey_visitor *visit,
                    void *context)
{
    struct reading reading = {
        input,
        paths,
        visit,
        context,
        memory_zeroed(paths->count, sizeof(struct member *)),
        memory_zeroed(paths->count, sizeof(char *)),
    };
    struct job job = {.is_selection = is_known(input->device)};

    parallel_run(paths->count, read_member, &reading);
    for (size_t i = 0; i < paths->count; i++) {
        if (reading.members[i])
            array_push(&job.members, reading.members[i]);
        if (reading.errors[i])
            array_push(&job.unreadable, reading.errors[i]);
        /* Where no file can be read, the last one's reason is the error. */
        if (reading.errors[i] && job.unreadable.count < paths->count)
            warning("%s", reading.errors[i]);
    }
    free(reading.members);
    free(reading.errors);
    if (job.members.count)
        job_finish(&job);
    return job;
}

void job_require_members(const struct job *job, const struct input *input)
{
    if (job->members.count)
        return;
    if (job->unreadable.count && !is_known(input->device))
        fail("%s", *array_last(&job->unreadable));
    fail_for_unused_device(input);
}

struct job job_of_surveys(const struct input *input, const survey_list *surveys)
{
    struct job job = {.is_selection = is_known(input->device) || is_known(input->rank)};

    array_for_each (survey, surveys) {
        /* A file that was named by itself may have siblings. */
        job.is_selection |= !input_is_folder(input->path);
        array_push(&job.members, member_create(*survey));
    }
    job_finish(&job);
    return job;
}

void job_explain(const struct input *input, const struct job *job, FILE *out)
{
    const struct text_view view = explanation_view(out, true);
    const struct member *member = job_member_to_explain(job);
    struct survey *survey = job_open_member(input, member);
    struct explanation explanation = explanation_of(survey);

    job_amend_explanation(job, &explanation);
    print_failures(&view.terminal, job);
    terminal_blank_line(&view.terminal);
    print_explanation(&view, &explanation);
    print_job_notes(&view.terminal, job, member);
    print_job_findings(&view.terminal, job);
    terminal_blank_line(&view.terminal);
    terminal_line(&view.terminal, STYLE_DIM,
                  "`vramtrace explain` takes --rank N, or one trace, for another process.");
    explanation_free(&explanation);
    job_close_member(survey);
}
