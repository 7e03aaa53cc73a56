#include "cli/launch_options.h"
#include "cli/surveys.h"
#include "launch/child.h"
#include "render/report.h"
#include "symbols/frame_names.h"
#include "tracer_settings.h"

static void check_settings(const struct launch_settings *settings, bool no_record)
{
    if (!settings->gpu && no_record)
        fail("--no-record gives the simulated GPU alone: add --simulate GPU");
    if (no_record &&
        (settings->output || is_known(settings->max_size) || is_known(settings->steps)))
        fail("--no-record writes no trace: leave out -o, --max-size and --steps");
    if (is_known(settings->max_size) && settings->max_size < TRACER_SMALLEST_MAX_SIZE)
        fail("--max-size is only %s: give at least %s", SIZE_TEXT(settings->max_size),
             SIZE_TEXT(TRACER_SMALLEST_MAX_SIZE));
    if (is_known(settings->max_size) && is_known(settings->steps))
        fail("--steps has to count the steps that --max-size would drop: leave out one of them");
}

static survey_list survey_all(const path_list *paths)
{
    survey_list surveys = {0};
    struct error error;

    array_for_each (path, paths) {
        struct trace *trace = trace_open(*path, &error);

        if (!trace) {
            warning("%s", error.message);
            continue;
        }
        frame_names_complete(trace);
        array_push(&surveys, survey_trace(trace, &(struct survey_options){.device = UNKNOWN}));
    }
    return surveys;
}

/* Returns whether any process had an OOM. */
static bool print_all_peaks(const struct text_view *view, const survey_list *surveys)
{
    bool had_oom = false;

    array_for_each (survey, surveys) {
        array_for_each (device, &(*survey)->devices)
            print_peaks(view, *survey, device);
        had_oom |= (*survey)->log.ooms.count > 0;
    }
    return had_oom;
}

static void summarise(const struct launch_settings *settings, const struct launch_result *result)
{
    const size_t count = result->traces.count;
    const struct text_view view = {.terminal = terminal_open(stderr),
                                   .names_processes = count > 1 || result->is_one_rank};
    const struct terminal *terminal = &view.terminal;

    if (!count) {
        terminal_line(terminal, STYLE_WARNING,
                      "vramtrace: the program never used CUDA, so there is no trace. "
                      "`vramtrace doctor PROGRAM` says what can be traced here.");
        return;
    }
    terminal_line(terminal, STYLE_PLAIN, "vramtrace: recorded %zu process%s in %s%s%s", count,
                  count == 1 ? "" : "es", settings->output,
                  result->reached_steps ? ", up to the end of step " : "",
                  result->reached_steps ? COUNT_TEXT(settings->steps) : "");
    if (result->still_running)
        terminal_line(terminal, STYLE_WARNING,
                      "%zu still running, and still being recorded: `vramtrace watch` follows.",
                      result->still_running);

    survey_list surveys = survey_all(&result->traces);
    if (print_all_peaks(&view, &surveys)) {
        terminal_blank_line(terminal);
        print_explanations(&surveys, stderr, true);
    } else {
        terminal_line(terminal, STYLE_DIM, "See who holds it with `vramtrace report %s`.",
                      settings->output);
    }
    array_for_each (survey, &surveys) {
        struct trace *trace = (*survey)->trace;

        survey_destroy(*survey);
        trace_close(trace);
    }
    array_free(&surveys);
}

static int run_run(int argc, char **argv)
{
    struct launch_settings settings = launch_settings_default();
    bool no_record = false;
    const struct option_spec options[] = {
        {"steps", "N", "Stop the program after step N", .number = &settings.steps},
        {"max-size", "SIZE", "Keep each trace below this size, by dropping its middle",
         .size = &settings.max_size},
        {"no-record", NULL, "Give the program the simulated GPU alone", .flag = &no_record},
        {"output", "DIR", "Write the traces here; by default, " TRACER_DEFAULT_OUTPUT,
         .letter = 'o', .text = &settings.output},
        {0},
    };
    struct launch_result result;
    struct error error;

    launch_options_parse(&settings, &run_command, options, argc, argv);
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
