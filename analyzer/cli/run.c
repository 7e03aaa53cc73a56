#include "cli/options.h"
#include "launch/child.h"
#include "launch/launch.h"
#include "tracer_settings.h"
#include "util/figure.h"
#include "util/terminal.h"

static void check_settings(const struct launch_settings *settings, bool no_record)
{
    if (!settings->gpu && no_record)
        fail("--no-record gives the simulated GPU alone: add --simulate GPU");
    if (!settings->gpu && is_known(settings->gpu_count))
        fail("--gpus counts simulated GPUs: add --simulate GPU, or choose real ones with "
             "CUDA_VISIBLE_DEVICES");
    if (no_record && (settings->output || is_known(settings->max_size)))
        fail("--no-record writes no trace: leave out -o and --max-size");
    if (is_known(settings->max_size) && settings->max_size < TRACER_SMALLEST_MAX_SIZE)
        fail("--max-size is only %s: give at least %s", SIZE_TEXT(settings->max_size),
             SIZE_TEXT(TRACER_SMALLEST_MAX_SIZE));
    if (is_known(settings->capacity) && settings->capacity < MIB)
        fail("--capacity is only %s: add a unit, as in 16GiB", SIZE_TEXT(settings->capacity));
}

static void summarise(const struct launch_settings *settings, const struct launch_result *result)
{
    struct terminal terminal = terminal_open(stderr);

    if (!result->traces.count) {
        terminal_line(&terminal, STYLE_WARNING,
                      "vramtrace: the program never used CUDA, so there is no trace. "
                      "`vramtrace doctor PROGRAM` says what can be traced here.");
        return;
    }
    terminal_line(&terminal, STYLE_BOLD, "vramtrace: recorded %zu process%s in %s",
                  result->traces.count, result->traces.count == 1 ? "" : "es", settings->output);
}

static int run_run(int argc, char **argv)
{
    struct launch_settings settings = {
        .gpu_count = UNKNOWN, .capacity = UNKNOWN, .max_size = UNKNOWN, .program_output = -1};
    bool no_record = false;
    const struct option_spec options[] = {
        {"output", "DIR", "Write the traces here; by default, " TRACER_DEFAULT_OUTPUT,
         .letter = 'o', .text = &settings.output},
        {"force", NULL, "Replace another run's traces in DIR", .flag = &settings.force},
        {"simulate", "GPU", "Use a simulated GPU, such as t4 or a100-80gb", .text = &settings.gpu},
        {"gpus", "N", "Simulate this many", .number = &settings.gpu_count},
        {"capacity", "SIZE", "Make the card, real or simulated, this size",
         .size = &settings.capacity},
        {"max-size", "SIZE", "Keep each trace below this size, by dropping its middle",
         .size = &settings.max_size},
        {"no-record", NULL, "Give the program the simulated GPU alone", .flag = &no_record},
        {0},
    };
    struct launch_result result;
    struct error error;

    if (options_parse(&run_command, options, OPERANDS_END_OPTIONS, argc, argv) == 0)
        fail("run needs a command to record, as in `%s`", run_command.example);
    check_settings(&settings, no_record);
    if (!no_record && !settings.output)
        settings.output = TRACER_DEFAULT_OUTPUT;

    if (!launch_run(&settings, argv, &result, &error))
        fail("%s", error.message);
    /* A reader of standard error that has gone must not change the exit status. */
    signal(SIGPIPE, SIG_IGN);
    if (settings.output)
        summarise(&settings, &result);
    path_list_free(&result.traces);
    exit_like(result.wait_status);
}

const struct command run_command = {
    .name = "run",
    .summary = "Run a program and record its GPU memory",
    .operands = "-- COMMAND...",
    .details = "Each process that uses CUDA gets a trace. vramtrace exits as the program did.",
    .example = "vramtrace run -o train-trace -- python train.py",
    .run = run_run,
};
