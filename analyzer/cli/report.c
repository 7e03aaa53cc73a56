#include "render/report.h"
#include "cli/job_input.h"
#include "render/html/html.h"
#include "render/job.h"
#include "render/json_parts.h"

#include <inttypes.h>

#define USUAL_ROWS 10

static bool stays_within(const struct job *job, int64_t bound)
{
    const struct terminal terminal = terminal_open(stderr);
    const bool has_several = job->members.count > 1;
    bool within = true;

    fflush(stdout);
    array_for_each (member, &job->members) {
        array_for_each (use, &(*member)->uses) {
            if (use->footprint <= bound)
                continue;
            within = false;
            terminal_line(
                &terminal, STYLE_BAD,
                "vramtrace: GPU %" PRId64 "%s%s peaked at %s, which is %s above --fail-above %s",
                use->ordinal, has_several ? " of " : "", has_several ? (*member)->name : "",
                SIZE_TEXT(use->footprint), SIZE_TEXT(use->footprint - bound), SIZE_TEXT(bound));
        }
    }
    return within;
}

static survey_list survey_all(struct input *input)
{
    struct error error;

    if (!input_open(input, &error))
        fail("%s", error.message);
    return surveys_of(input);
}

static struct job report_file(struct input *input, struct text_view view, const char *html)
{
    survey_list surveys = survey_all(input);
    struct job job = job_of_surveys(input, &surveys);

    if (input->json) {
        struct json json = json_begin(stdout);

        json_report_fields(&json, surveys.items, surveys.count, view.grouping);
        json_job(&json, &job, NULL);
        json_end(&json);
    } else {
        view.names_processes = surveys.count > 1;
        array_for_each (survey, &surveys) {
            if (survey != surveys.items)
                terminal_blank_line(&view.terminal);
            print_report(&view, *survey);
        }
        print_job_findings(&view.terminal, &job);
    }
    if (html)
        html_write_report(html, surveys.items, surveys.count);
    surveys_free(&surveys);
    return job;
}

/* The two processes that are read a second time. */
struct close_up {
    const struct member *worst;
    struct survey *surveys[SIDES];
    struct difference difference;
    bool has_difference;
};

static struct close_up close_up_of(const struct input *input, const struct job *job)
{
    struct close_up close_up = {
        .worst = job->worst ? job->worst->member : job->members.items[0],
        .has_difference = job->worst && job->worst->footprint > job->median->footprint,
    };

    close_up.surveys[SIDE_WORST] = job_open_member(input, close_up.worst);
    if (close_up.has_difference) {
        close_up.surveys[SIDE_MEDIAN] = job_open_member(input, job->median->member);
        close_up.difference =
            difference_of((const struct use *const[]){job->median, job->worst}, close_up.surveys);
    }
    return close_up;
}

static void close_up_free(struct close_up *close_up)
{
    difference_free(&close_up->difference);
    for (int side = 0; side < SIDES; side++)
        job_close_member(close_up->surveys[side]);
}

static struct job print_job(const struct input *input, const path_list *paths,
                            const struct text_view *view)
{
    const struct terminal *terminal = &view->terminal;
    struct job job = job_read(input, paths, NULL, NULL);

    job_require_members(&job, input);
    print_ranks(terminal, &job);
    if (job.troubled.count) {
        terminal_blank_line(terminal);
        print_failures(terminal, &job);
    }
    print_job_findings(terminal, &job);

    struct close_up close_up = close_up_of(input, &job);
    if (close_up.has_difference)
        print_difference(view, &close_up.difference);
    terminal_blank_line(terminal);
    print_report(view, close_up.surveys[SIDE_WORST]);
    print_job_notes(terminal, &job, close_up.worst);
    terminal_blank_line(terminal);
    terminal_line(terminal, STYLE_DIM,
                  "`vramtrace report` takes --rank N, or one trace, for another process.");
    close_up_free(&close_up);
    return job;
}

struct job_writer {
    enum grouping grouping;
    struct json json; /* Begun by the first member, so that a refusal prints none of it. */
    struct json_aside processes;
};

static void write_member(struct survey *survey, const struct task *task, void *context)
{
    struct job_writer *writer = context;

    task_await_turn(task);
    if (!writer->json.out) {
        writer->json = json_begin(stdout);
        json_aside_begin(&writer->processes, &writer->json);
        json_string(&writer->json, "by", grouping_name(writer->grouping));
        json_begin_array(&writer->json, "devices");
    }
    survey_print_warnings(survey);
    json_report_devices(&writer->json, survey, writer->grouping);
    json_process(&writer->processes.items, survey);
}

static struct job write_job_json(const struct input *input, path_list *paths,
                                 enum grouping grouping)
{
    struct job_writer writer = {.grouping = grouping};

    job_sort_files(paths);

    struct job job = job_read(input, paths, write_member, &writer);
    job_require_members(&job, input);
    json_end_array(&writer.json);
    json_job_status_fields(&writer.json, &job);
    json_aside_end(&writer.processes, &writer.json, "processes");

    struct close_up close_up = close_up_of(input, &job);
    json_job(&writer.json, &job, close_up.has_difference ? &close_up.difference : NULL);
    json_end(&writer.json);
    close_up_free(&close_up);
    return job;
}

static struct job report_job(struct input *input, path_list *paths, const struct text_view *view,
                             const char *html)
{
    struct job job =
        input->json ? write_job_json(input, paths, view->grouping) : print_job(input, paths, view);

    if (html) {
        survey_list surveys = survey_all(input);

        html_write_report(html, surveys.items, surveys.count);
        surveys_free(&surveys);
    }
    return job;
}

static int run_report(int argc, char **argv)
{
    const char *by = "site";
    const char *html = NULL;
    int64_t rows = USUAL_ROWS;
    int64_t bound = INT64_MAX;
    const struct option_spec options[] = {
        {"by", "KEY", "Group by site, model, stack or category", .text = &by},
        {"top", "N", "Show N rows of each table, or all with 0", .number = &rows},
        {"fail-above", "SIZE", "Exit with 1 if reserved plus direct memory ever exceeds SIZE",
         .size = &bound},
        HTML_OPTION(&html),
        {0},
    };
    enum grouping grouping;
    struct input input;
    path_list paths = {0};

    input_parse(&input, &report_command, options, argc, argv);
    if (!grouping_parse(by, &grouping))
        fail("--by takes site, model, stack or category, not '%s'", by);
    html_check_path(html);

    const struct text_view view = {terminal_open(stdout), grouping,
                                   rows ? (size_t)rows : SIZE_MAX, true, false};
    struct job job = job_list_files(&input, &paths) ? report_job(&input, &paths, &view, html)
                                                    : report_file(&input, view, html);
    int status = stays_within(&job, bound) ? EXIT_DONE : EXIT_CHECK_FAILED;

    job_free(&job);
    path_list_free(&paths);
    input_close(&input);
    return status;
}

const struct command report_command = {
    .name = "report",
    .summary = "Show the peaks, and who holds the memory at each",
    .operands = "INPUT",
    .details = "INPUT is a trace, a folder of traces or a PyTorch memory snapshot.",
    .example = "vramtrace report train-trace --by category",
    .run = run_report,
};
