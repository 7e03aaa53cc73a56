#include "cli/explanations.h"
#include "cli/launch_options.h"
#include "process/doctor/findings.h"
#include "process/launch/exit_status.h"
#include "render/exit_check.h"
#include "render/job.h"
#include "render/report.h"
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

static void suggest_report(const struct terminal *terminal, const struct input *input)
{
    terminal_line(terminal, STYLE_DIM, "See who holds it with `vramtrace report %s`.", input->path);
}

static void summarise_process(const struct text_view *view, const struct input *input,
                              const struct job *job, const results_list *alone)
{
    struct results *results = alone->items[0];

    array_for_each (device, &results->devices)
        print_peaks(view, results, device);
    print_exit_hint_of(&view->terminal, results, input->path);
    if (!results->log.ooms.count) {
        print_job_assumptions(&view->terminal, job);
        suggest_report(&view->terminal, input);
        return;
    }
    terminal_blank_line(&view->terminal);
    print_explanations(alone, false, stderr);
    /* One rank of a launch cannot speak for the others. */
    if (!view->names_processes)
        print_job_findings(&view->terminal, job);
}

static bool add_faults(struct results *results, const struct task *task, void *faults)
{
    const struct exit_totals own = exit_faults_to_mention(results);

    task_await_turn(task);
    exit_totals_add(faults, own);
    return false;
}

static void summarise_job(const struct terminal *terminal, const struct input *input,
                          const struct job *job, struct exit_totals faults)
{
    print_ranks(terminal, job);
    print_exit_hint(terminal, faults, input->path);
    if (job_process_to_explain(job)->ooms) {
        terminal_blank_line(terminal);
        print_job_explanation(input, job, stderr);
    } else {
        print_job_findings(terminal, job);
        print_job_assumptions(terminal, job);
        suggest_report(terminal, input);
    }
}

static void summarise_traces(const struct text_view *view, const struct input *input)
{
    const bool is_job = input_is_job(input);
    results_list alone = {0};
    struct exit_totals faults = {0};
    struct job job;
    struct error error;

    if (!job_try_read(&job, input, is_job ? add_faults : results_keep,
                      is_job ? (void *)&faults : &alone, &error))
        warning("%s", error.message);
    else if (alone.count)
        summarise_process(view, input, &job, &alone);
    else
        summarise_job(&view->terminal, input, &job, faults);
    job_free(&job);
    results_list_close(&alone);
}

static void summarise(const struct launch_settings *settings, const struct launch_result *result)
{
    const size_t count = result->traces.count;
    const struct text_view view = {.terminal = terminal_open(stderr),
                                   .names_processes = result->is_one_rank};
    const struct terminal *terminal = &view.terminal;

    array_for_each (sentence, &result->lost_traces)
        terminal_line(terminal, STYLE_WARNING, "vramtrace: %s", *sentence);
    if (!count && result->lost_traces.count)
        return;
    if (!count) {
        terminal_line(terminal, STYLE_WARNING,
                      "vramtrace: the program never used CUDA, so there is no trace. %s",
                      settings->gpu || system_has_driver()
                          ? "`vramtrace doctor PROGRAM` says what can be traced here."
                          : "This machine has no NVIDIA driver: add --simulate GPU, such as t4.");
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

    struct input input = {
        .path = settings->output, .device = UNKNOWN, .rank = UNKNOWN, .files = result->traces};
    input.for_details = !input_is_job(&input);
    summarise_traces(&view, &input);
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

    settings.secures_status = true;
    if (!launch_run(&settings, argv, &result, &error))
        fail("%s", error.message);
    write_guard_report(&result.guard, stderr);
    write_guard_free(&result.guard);
    if (settings.output)
        summarise(&settings, &result);
    path_list_free(&result.traces);
    sentence_list_free(&result.lost_traces);
    exit_status_finish();
}

const struct command run_command = {
    .name = "run",
    .summary = "Run a program and record its GPU memory",
    .operands = "-- COMMAND...",
    .details = "Each process that uses CUDA gets a trace. vramtrace exits as the program did.",
    .example = "vramtrace run -o train-trace -- python train.py",
    .run = run_run,
};
