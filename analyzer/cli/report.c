#include "render/report.h"
#include "advice/jobs.h"
#include "cli/check.h"
#include "cli/listing.h"
#include "render/html/html.h"
#include "render/job.h"

#include <inttypes.h>

#define USUAL_ROWS 10

static bool stays_within(const struct job *job, int64_t bound)
{
    const struct terminal terminal = terminal_open(stderr);
    const bool has_several = job->processes.count > 1;
    bool within = true;

    fflush(stdout);
    array_for_each (process, &job->processes) {
        array_for_each (use, &(*process)->uses) {
            if (!is_known(use->footprint))
                within =
                    check_cannot_pass("--fail-above", "%s has no reserved bytes", (*process)->path);
            if (use->footprint <= bound)
                continue;
            within = false;
            terminal_line(
                &terminal, STYLE_BAD,
                "vramtrace: GPU %" PRId64 "%s%s peaked at %s, which is %s above --fail-above %s",
                use->ordinal, has_several ? " of " : "", has_several ? (*process)->name : "",
                SIZE_TEXT(use->footprint), SIZE_TEXT(use->footprint - bound), SIZE_TEXT(bound));
        }
    }
    return within;
}

static bool shows_every_peak(const struct job *job)
{
    if (!check_sees_whole_job("--fail-above", job))
        return false;
    array_for_each (process, &job->processes) {
        if ((*process)->starts_mid_run)
            return check_cannot_pass("--fail-above", "%s starts mid-run", (*process)->path);
    }
    return true;
}

/* The two processes that are read a second time. */
struct close_up {
    const struct job_process *worst;
    struct results *all_results[SIDES];
    struct difference difference;
    bool has_difference;
};

static struct close_up close_up_of(const struct input *input, const struct job *job)
{
    struct close_up close_up = {
        .worst = job->worst ? job->worst->process : job->processes.items[0],
        .has_difference = job->worst && job->worst->footprint > job->median->footprint,
    };

    close_up.all_results[SIDE_WORST] = job_open_process(input, close_up.worst);
    if (close_up.has_difference) {
        close_up.all_results[SIDE_MEDIAN] = job_open_process(input, job->median->process);
        close_up.difference = difference_of((const struct use *const[]){job->median, job->worst},
                                            close_up.all_results);
    }
    return close_up;
}

static void close_up_free(struct close_up *close_up)
{
    difference_free(&close_up->difference);
    for (int side = 0; side < SIDES; side++)
        results_close(close_up->all_results[side]);
}

/* As JSON, unless that is NULL. */
static void show_process(const struct text_view *view, struct json *json, struct results *results)
{
    ARRAY(struct advice) advice = {0};

    array_for_each (device, &results->devices)
        array_push(&advice, advice_for_device(results, device, NULL, NULL));
    if (json)
        json_report_devices(json, results, advice.items, view->grouping);
    else
        print_report(view, results, advice.items);
    array_for_each (each, &advice)
        advice_free(each);
    array_free(&advice);
}

static void print_job(const struct input *input, const struct job *job,
                      const struct text_view *view)
{
    const struct terminal *terminal = &view->terminal;

    print_ranks(terminal, job);
    if (job->troubled.count) {
        terminal_blank_line(terminal);
        print_failures(terminal, job);
    }
    print_job_findings(terminal, job);

    struct close_up close_up = close_up_of(input, job);
    if (close_up.has_difference)
        print_difference(view, &close_up.difference);
    terminal_blank_line(terminal);
    show_process(view, NULL, close_up.all_results[SIDE_WORST]);
    print_job_notes(terminal, job, close_up.worst);
    terminal_blank_line(terminal);
    terminal_line(terminal, STYLE_DIM,
                  "`vramtrace report` takes --rank N, or one trace, for another process.");
    close_up_free(&close_up);
}

static void end_json(struct listing *listing, const struct job *job)
{
    struct close_up close_up = {0};

    listing_end(listing, job);
    if (input_is_job(listing->input))
        close_up = close_up_of(listing->input, job);
    json_string(&listing->json, "by", grouping_name(listing->view.grouping));
    json_job(&listing->json, job, close_up.has_difference ? &close_up.difference : NULL);
    json_end(&listing->json);
    close_up_free(&close_up);
}

struct reporter {
    struct listing listing;
    struct report_page *page; /* Or NULL. */
    results_list for_page;
};

static void add_to_page(struct reporter *reporter, struct results *results)
{
    results_list *kept = &reporter->for_page;

    report_page_add(reporter->page, results);
    array_push(kept, results);
    for (size_t i = kept->count; i-- > 0;) {
        if (!report_page_needs(reporter->page, kept->items[i])) {
            results_close(kept->items[i]);
            array_remove(kept, i);
        }
    }
}

static bool report_process(struct results *results, const struct task *task, void *context)
{
    struct reporter *reporter = context;
    struct listing *listing = &reporter->listing;

    task_await_turn(task);
    listing_add_process(listing, results);
    if (listing->input->json || !input_is_job(listing->input)) {
        listing_begin_item(listing);
        show_process(&listing->view, listing->input->json ? &listing->json : NULL, results);
    }
    if (reporter->page)
        add_to_page(reporter, results);
    return reporter->page != NULL;
}

static void write_page(const char *path, const struct reporter *reporter, const struct job *job)
{
    const struct questions questions = report_page_questions(reporter->page);

    array_for_each (results, &reporter->for_page) {
        struct details details = details_of(*results, &questions);
        struct explanation explanation = explanation_of(&details);

        job_amend_explanation(job, &explanation);
        report_page_show(reporter->page, &details, &explanation);
        explanation_free(&explanation);
        details_free(&details);
    }
    html_write_report(path, reporter->page, job);
}

static struct job report(struct input *input, enum grouping grouping, size_t rows, const char *html)
{
    struct reporter reporter = {.page = html ? report_page_create() : NULL};
    struct text_view *view = &reporter.listing.view;
    /* A job's text needs no order of reading, and is faster without one. */
    const bool visits = input->json || html || !input_is_job(input);

    listing_begin(&reporter.listing, input, "devices");
    view->grouping = grouping;
    view->rows = rows;
    if (visits)
        input_sort(input);

    struct job job = job_read(input, visits ? report_process : NULL, &reporter);
    if (input->json)
        end_json(&reporter.listing, &job);
    else if (input_is_job(input))
        print_job(input, &job, view);
    else
        print_job_findings(&view->terminal, &job);
    if (html)
        write_page(html, &reporter, &job);
    results_list_close(&reporter.for_page);
    return job;
}

static int run_report(int argc, char **argv)
{
    struct input input;
    const char *by = "site";
    const char *html = NULL;
    int64_t rows = USUAL_ROWS;
    int64_t bound = UNKNOWN;
    const struct option_spec options[] = {
        {"by", "KEY", "Group by site, module, operator, model, stack or category", .text = &by},
        {"top", "N", "Show N rows of each table, or all with 0", .number = &rows},
        {"fail-above", "SIZE", "Exit with 1 if reserved plus direct memory ever exceeds SIZE",
         .size = &bound},
        HTML_OPTION(&html),
        JSON_OPTION(&input.json),
        {0},
    };
    enum grouping grouping;

    input_parse(&input, &report_command, options, argc, argv);
    if (!grouping_parse(by, &grouping))
        fail("--by takes site, module, operator, model, stack or category, not '%s'", by);
    html_check_path(html);
    input.for_details = input.asks_for_keepers = html != NULL;
    input_list(&input);

    struct job job = report(&input, grouping, rows_for_top(rows), html);
    bool passes = !is_known(bound) || (stays_within(&job, bound) && shows_every_peak(&job));

    job_free(&job);
    input_close(&input);
    return passes ? EXIT_DONE : EXIT_CHECK_FAILED;
}

const struct command report_command = {
    .name = "report",
    .summary = "Show the peaks, and who holds the memory at each",
    .operands = "INPUT",
    .details = "INPUT is a trace, a PyTorch memory snapshot or profile, or a folder of them.",
    .example = "vramtrace report train-trace --by category",
    .run = run_report,
};
