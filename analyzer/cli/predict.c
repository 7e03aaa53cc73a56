#include "render/predict.h"
#include "cli/scenario_options.h"
#include "cli/sized_runs.h"

static struct predicted predict(struct prediction *prediction, int64_t at)
{
    struct predicted predicted = {.prediction = prediction};
    int64_t largest = prediction_largest(prediction);

    if (is_known(at))
        predicted.asked = prediction_at(prediction, at);
    else if (!is_known(largest))
        fail("no card bounds the batch size: add --at N, --gpu GPU or --capacity SIZE");
    if (is_known(largest))
        predicted.largest = prediction_at(prediction, larger(largest, 1));
    predicted.largest.n = largest;
    return predicted;
}

static int run_predict(int argc, char **argv)
{
    struct sized_runs runs;
    struct scenario_options given = {.capacity = UNKNOWN};
    int64_t at = UNKNOWN;
    const struct option_spec options[] = {
        {"at", "N", "Give the peaks at this batch size, and whether it fits", .number = &at},
        SCENARIO_OPTIONS(given),
        JSON_OPTION(&runs.options.json),
        {0},
    };
    struct prediction prediction;
    struct error error;

    sized_runs_parse(&runs, &predict_command, options, argc, argv);
    if (!runs.has_sizes)
        fail("predict needs each input's batch size, as in `%s`", predict_command.example);
    if (!runs.runs[0].n || !at)
        fail("a batch size is 1 or more, as in `%s`", predict_command.example);

    struct scenario scenario = scenario_from(&given);
    runs.options.for_details = true;
    sized_runs_open(&runs);
    if (!prediction_open(&prediction, runs.runs, runs.count, &scenario, &error))
        fail("%s", error.message);

    struct predicted predicted = predict(&prediction, at);
    if (runs.options.json) {
        struct json json = json_begin(stdout);

        json_prediction_fields(&json, &predicted);
        json_end(&json);
    } else {
        struct terminal terminal = terminal_open(stdout);

        print_prediction(&terminal, &predicted);
    }
    prediction_free(&prediction);
    sized_runs_close(&runs);
    return EXIT_DONE;
}

const struct command predict_command = {
    .name = "predict",
    .summary = "Extrapolate from small batches to the largest that fits",
    .operands = "N=INPUT N=INPUT...",
    .details =
        "Each INPUT is a trace, a folder of traces or a snapshot of one program, at the batch\n"
        "size N. N may also be a sequence length. A third input makes that surer.",
    .example = "vramtrace predict 4=batch-4 8=batch-8 --at 32 --gpu a100-40gb",
    .run = run_predict,
};
