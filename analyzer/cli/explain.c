#include <unistd.h>

#include "advice/jobs.h"
#include "cli/explanations.h"
#include "cli/listing.h"
#include "render/explain.h"
#include "render/job.h"
#include "render/messages.h"

/* A message that names no rank or device may be from the chosen one. */
static bool may_be(int64_t chosen, int64_t named)
{
    return !is_known(chosen) || !is_known(named) || chosen == named;
}

static void explain_log(const struct input *input, const struct trace *trace)
{
    struct explained_log log = {
        .sites = sites_create(&trace->tables, input->own.items, input->own.count),
    };

    array_for_each (message, &trace_log(trace)->messages) {
        if (may_be(input->rank, message->rank) &&
            may_be(input->device, message->figures[FIGURE_DEVICE]))
            array_push(&log.messages, message_explain(trace, message));
    }
    if (!log.messages.count)
        fail("%s has no message from that rank or GPU: leave out --rank and --device", trace->path);
    array_for_each (text, &trace->warnings)
        sentence_list_add(&log.notes, "%s", *text);
    message_explanations_choose(&log.messages, &log.notes);
    if (input->json) {
        struct json json = json_begin(stdout);

        json_explained_log_fields(&json, &log);
        json_end(&json);
    } else {
        struct terminal terminal = terminal_open(stdout);

        print_explained_log(&terminal, &log);
    }
    message_explanations_free(&log.messages);
    sentence_list_free(&log.notes);
    sites_free(&log.sites);
}

struct explanation_writer {
    struct listing listing;
    const struct job *job;
    struct json_aside headroom;
    int64_t unlisted_ooms;
};

static void begin_json(struct explanation_writer *writer, const struct input *input,
                       const struct job *job)
{
    *writer = (struct explanation_writer){.job = job};
    listing_begin(&writer->listing, input, "ooms");
    json_aside_begin(&writer->headroom);
}

/* Frees the explanation. */
static void write_explanation(struct explanation_writer *writer, struct explanation explanation)
{
    listing_add_process(&writer->listing, explanation.results);
    listing_begin_item(&writer->listing);
    json_explained_ooms(&writer->listing.json, &explanation, true);
    json_headrooms(&writer->headroom.items, &explanation);
    writer->unlisted_ooms += explanation.results->log.ungrouped;
    explanation_free(&explanation);
}

static void end_json(struct explanation_writer *writer)
{
    struct json *json = &writer->listing.json;

    listing_end(&writer->listing, writer->job);
    json_integer(json, "unlisted_ooms", writer->unlisted_ooms);
    json_aside_end(&writer->headroom, json, "headroom");
    json_job(json, writer->job, NULL);
    json_end(json);
}

/* One file, or the processes of one rank. */
static void explain_few(const struct input *input)
{
    results_list all_results = {0};
    struct job job = job_read(input, results_keep, &all_results);

    if (trace_log(all_results.items[0]->trace)) {
        explain_log(input, all_results.items[0]->trace);
    } else if (input->json) {
        struct explanation_writer writer;

        begin_json(&writer, input, &job);
        array_for_each (results, &all_results)
            write_explanation(&writer, explain_process(*results));
        end_json(&writer);
    } else {
        struct terminal terminal = terminal_open(stdout);

        print_explanations(&all_results, input->files.count > 1, stdout);
        print_job_findings(&terminal, &job);
    }
    job_free(&job);
    results_list_close(&all_results);
}

static bool write_process(struct results *results, const struct task *task, void *context)
{
    struct explanation_writer *writer = context;
    struct explanation explanation = explain_process(results);

    job_amend_explanation(writer->job, &explanation);
    task_await_turn(task);
    write_explanation(writer, explanation);
    return false;
}

/* Reads the traces a second time, since the first to fail comes first. */
static void write_job_json(const struct input *input, const struct job *job)
{
    struct explanation_writer writer;
    struct input reordered = *input;

    reordered.files = (path_list){0};
    reordered.for_details = true;
    array_for_each (process, &job->troubled)
        array_push(&reordered.files, (*process)->path);
    array_for_each (process, &job->processes) {
        if (!process_is_troubled(*process))
            array_push(&reordered.files, (*process)->path);
    }
    begin_json(&writer, input, job);

    struct job again = job_read(&reordered, write_process, &writer);
    end_json(&writer);
    job_free(&again);
    array_free(&reordered.files);
}

static void explain_job(const struct input *input)
{
    struct job job = job_read(input, NULL, NULL);

    if (input->json)
        write_job_json(input, &job);
    else
        print_job_explanation(input, &job, stdout);
    job_free(&job);
}

static bool is_pasted_text(const char *operand)
{
    return strpbrk(operand, " \n") &&
           (strcasestr(operand, "memory") || strcasestr(operand, "alloc")) &&
           access(operand, F_OK) != 0;
}

static int run_explain(int argc, char **argv)
{
    struct input input;
    const struct option_spec options[] = {JSON_OPTION(&input.json), {0}};

    input_parse(&input, &explain_command, options, argc, argv);
    if (is_pasted_text(input.path))
        fail("there is no such file: if that is the error message itself, run `vramtrace explain "
             "-` and paste it");
    input_list(&input);
    input.asks_for_keepers = true;
    input.takes_logs = input.files.count == 1;
    if (strcmp(input.path, "-") == 0 && isatty(STDIN_FILENO))
        fputs("Paste the message, then press Enter and Ctrl-D.\n", stderr);
    input.for_details = !input_is_job(&input);
    if (input_is_job(&input))
        explain_job(&input);
    else
        explain_few(&input);
    input_close(&input);
    return EXIT_DONE;
}

const struct command explain_command = {
    .name = "explain",
    .summary = "Say why memory ran out and what to do, or how much room was left",
    .operands = "INPUT",
    .details = "INPUT is a trace, a PyTorch memory snapshot or profile, a folder, or a log.\n"
               "With -, a pasted error message is read from standard input.",
    .example = "vramtrace explain train-trace",
    .run = run_explain,
};
