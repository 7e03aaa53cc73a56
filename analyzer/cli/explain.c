#include <unistd.h>

#include "cli/job_input.h"
#include "render/explain.h"
#include "render/job.h"
#include "render/json_parts.h"
#include "render/messages.h"

static void write_json(const survey_list *surveys, const struct job *job)
{
    ARRAY(struct explanation) explanations = {0};

    array_for_each (survey, surveys)
        array_push(&explanations, explanation_of(*survey));

    struct json json = json_begin(stdout);
    json_explanations_fields(&json, explanations.items, explanations.count);
    json_processes_fields(&json, surveys->items, surveys->count);
    json_job(&json, job, NULL);
    json_end(&json);
    array_for_each (explanation, &explanations)
        explanation_free(explanation);
    array_free(&explanations);
}

/* A message that names no rank or device may be from the chosen one. */
static bool may_be(int64_t chosen, int64_t named)
{
    return !is_known(chosen) || !is_known(named) || chosen == named;
}

static void explain_log(const struct input *input, const struct trace *trace)
{
    struct explained_log log = {
        .trace = trace,
        .sites = sites_create(&trace->tables, input->own.items, input->own.count),
    };

    array_for_each (message, trace_messages(trace)) {
        if (may_be(input->rank, message->rank) &&
            may_be(input->device, message->figures[FIGURE_DEVICE]))
            array_push(&log.messages, message_explain(message));
    }
    if (!log.messages.count)
        fail("%s has no message from that rank or GPU: leave out --rank and --device", trace->path);
    if (input->json) {
        struct json json = json_begin(stdout);

        json_explained_log_fields(&json, &log);
        json_end(&json);
    } else {
        struct terminal terminal = terminal_open(stdout);

        print_explained_log(&terminal, &log);
    }
    array_for_each (explanation, &log.messages)
        message_explanation_free(explanation);
    array_free(&log.messages);
    sites_free(&log.sites);
}

static void explain_traces(struct input *input)
{
    survey_list surveys = surveys_of(input);
    struct job job = job_of_surveys(input, &surveys);

    if (input->json) {
        write_json(&surveys, &job);
    } else {
        struct terminal terminal = terminal_open(stdout);

        print_explanations(&surveys, stdout);
        print_job_findings(&terminal, &job);
    }
    job_free(&job);
    surveys_free(&surveys);
}

static void explain_file(struct input *input)
{
    struct error error;

    input->takes_logs = true;
    if (strcmp(input->path, "-") == 0 && isatty(STDIN_FILENO))
        fputs("Paste the message, then press Enter and Ctrl-D.\n", stderr);
    if (!input_open(input, &error))
        fail("%s", error.message);
    if (input->traces.count == 1 && trace_messages(input->traces.items[0]))
        explain_log(input, input->traces.items[0]);
    else
        explain_traces(input);
}

struct job_writer {
    const struct job *job;
    struct json json;
    struct json_aside headroom, processes;
    int64_t unlisted_ooms;
};

static void write_member(struct survey *survey, const struct task *task, void *context)
{
    struct job_writer *writer = context;
    struct explanation explanation = explanation_of(survey);

    job_amend_explanation(writer->job, &explanation);
    task_await_turn(task);
    survey_print_warnings(survey);
    json_explained_ooms(&writer->json, &explanation);
    json_headrooms(&writer->headroom.items, &explanation);
    json_process(&writer->processes.items, survey);
    writer->unlisted_ooms += survey->log.ungrouped;
    explanation_free(&explanation);
}

/* Reads the traces a second time, since the first to fail comes first. */
static void write_job_json(const struct input *input, const struct job *job)
{
    struct job_writer writer = {.job = job, .json = json_begin(stdout)};
    path_list paths = {0};

    array_for_each (member, &job->troubled)
        array_push(&paths, (*member)->path);
    array_for_each (member, &job->members) {
        if (!member_is_troubled(*member))
            array_push(&paths, (*member)->path);
    }
    json_aside_begin(&writer.headroom, &writer.json);
    json_aside_begin(&writer.processes, &writer.json);
    json_begin_array(&writer.json, "ooms");

    struct job again = job_read(input, &paths, write_member, &writer);
    json_end_array(&writer.json);
    json_integer(&writer.json, "unlisted_ooms", writer.unlisted_ooms);
    json_aside_end(&writer.headroom, &writer.json, "headroom");
    json_job_status_fields(&writer.json, job);
    json_aside_end(&writer.processes, &writer.json, "processes");
    json_job(&writer.json, job, NULL);
    json_end(&writer.json);
    job_free(&again);
    array_free(&paths);
}

static void explain_job(const struct input *input, const path_list *paths)
{
    struct job job = job_read(input, paths, NULL, NULL);

    job_require_members(&job, input);
    if (input->json)
        write_job_json(input, &job);
    else
        job_explain(input, &job, stdout);
    job_free(&job);
}

static int run_explain(int argc, char **argv)
{
    struct input input;
    path_list paths = {0};

    input_parse(&input, &explain_command, NULL, argc, argv);
    if (job_list_files(&input, &paths))
        explain_job(&input, &paths);
    else
        explain_file(&input);
    path_list_free(&paths);
    input_close(&input);
    return EXIT_DONE;
}

const struct command explain_command = {
    .name = "explain",
    .summary = "Say why memory ran out and what to do, or how much room was left",
    .operands = "INPUT",
    .details = "INPUT is a trace, a folder of traces, a PyTorch memory snapshot or a log.\n"
               "With -, a pasted error message is read from standard input.",
    .example = "vramtrace explain train-trace",
    .run = run_explain,
};
