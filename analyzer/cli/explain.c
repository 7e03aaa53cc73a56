#include <unistd.h>

#include "cli/surveys.h"
#include "render/explain.h"
#include "render/json_parts.h"
#include "render/messages.h"

static void write_json(const survey_list *surveys)
{
    ARRAY(struct explanation) explanations = {0};

    array_for_each (survey, surveys)
        array_push(&explanations, explanation_of(*survey));

    struct json json = json_begin(stdout);
    json_explanations_fields(&json, explanations.items, explanations.count);
    json_processes_fields(&json, surveys->items, surveys->count);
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

    if (input->json)
        write_json(&surveys);
    else
        print_explanations(&surveys, stdout, false);
    surveys_free(&surveys);
}

static int run_explain(int argc, char **argv)
{
    struct input input;
    struct error error;

    input_parse(&input, &explain_command, NULL, argc, argv);
    input.takes_logs = true;
    if (strcmp(input.path, "-") == 0 && isatty(STDIN_FILENO))
        fputs("Paste the message, then press Enter and Ctrl-D.\n", stderr);
    if (!input_open(&input, &error))
        fail("%s", error.message);
    if (input.traces.count == 1 && trace_messages(input.traces.items[0]))
        explain_log(&input, input.traces.items[0]);
    else
        explain_traces(&input);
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
