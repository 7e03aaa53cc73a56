#include "render/explain.h"
#include "cli/surveys.h"
#include "render/json_parts.h"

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

static int run_explain(int argc, char **argv)
{
    struct input input;
    struct error error;

    input_parse(&input, &explain_command, NULL, argc, argv);
    if (!input_open(&input, &error))
        fail("%s", error.message);

    survey_list surveys = surveys_of(&input);
    if (input.json)
        write_json(&surveys);
    else
        print_explanations(&surveys, stdout, false);
    surveys_free(&surveys);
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
