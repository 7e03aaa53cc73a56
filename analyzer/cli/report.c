#include "render/report.h"
#include "cli/surveys.h"
#include "render/html/html.h"

#define USUAL_ROWS 10

static bool stays_within(const survey_list *surveys, int64_t bound)
{
    struct text_view view = {.terminal = terminal_open(stderr),
                             .names_processes = surveys->count > 1};
    bool within = true;

    fflush(stdout);
    array_for_each (survey, surveys) {
        array_for_each (device, &(*survey)->devices) {
            if (device->peak_footprint <= bound)
                continue;
            within = false;
            terminal_line(&view.terminal, STYLE_BAD,
                          "vramtrace: %s peaked at %s, which is %s above --fail-above %s",
                          device_label(&view, *survey, device->id).text,
                          SIZE_TEXT(device->peak_footprint),
                          SIZE_TEXT(device->peak_footprint - bound), SIZE_TEXT(bound));
        }
    }
    return within;
}

static void print_reports(const survey_list *surveys, enum grouping grouping, int64_t rows)
{
    struct text_view view = {terminal_open(stdout), grouping, rows ? (size_t)rows : SIZE_MAX - 1,
                             surveys->count > 1, false};

    array_for_each (survey, surveys) {
        if (survey != surveys->items)
            terminal_blank_line(&view.terminal);
        print_report(&view, *survey);
    }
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
    struct error error;

    input_parse(&input, &report_command, options, argc, argv);
    if (!grouping_parse(by, &grouping))
        fail("--by takes site, model, stack or category, not '%s'", by);
    html_check_path(html);
    if (!input_open(&input, &error))
        fail("%s", error.message);

    survey_list surveys = surveys_of(&input);
    if (input.json) {
        struct json json = json_begin(stdout);

        json_report_fields(&json, surveys.items, surveys.count, grouping);
        json_end(&json);
    } else {
        print_reports(&surveys, grouping, rows);
    }
    if (html)
        html_write_report(html, surveys.items, surveys.count);

    int status = stays_within(&surveys, bound) ? EXIT_DONE : EXIT_CHECK_FAILED;
    surveys_free(&surveys);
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
