#include "render/compare.h"
#include "cli/sized_runs.h"
#include "render/html/html.h"

#define USUAL_ROWS 10

static void write_page(const char *path, const struct comparison *comparison)
{
    const struct questions questions = comparison_page_questions();
    struct details of_runs[MOST_RUNS];

    for (size_t i = 0; i < comparison->count; i++)
        of_runs[i] = details_of(comparison->runs[i].results, &questions);
    html_write_comparison(path, comparison, of_runs);
    for (size_t i = 0; i < comparison->count; i++)
        details_free(&of_runs[i]);
}

static int run_compare(int argc, char **argv)
{
    struct sized_runs runs;
    int64_t rows = USUAL_ROWS;
    const char *html = NULL;
    const struct option_spec options[] = {
        {"top", "N", "Show N sites, or all with 0", .number = &rows},
        HTML_OPTION(&html),
        JSON_OPTION(&runs.options.json),
        {0},
    };

    sized_runs_parse(&runs, &compare_command, options, argc, argv);
    html_check_path(html);
    sized_runs_open(&runs);

    struct comparison comparison = comparison_of(runs.runs, runs.count);
    if (runs.options.json) {
        struct json json = json_begin(stdout);

        json_comparison_fields(&json, &comparison);
        json_end(&json);
    } else {
        struct terminal terminal = terminal_open(stdout);

        print_comparison(&terminal, &comparison, rows_for_top(rows));
    }
    if (html)
        write_page(html, &comparison);
    comparison_free(&comparison);
    sized_runs_close(&runs);
    return EXIT_DONE;
}

const struct command compare_command = {
    .name = "compare",
    .summary = "Set runs side by side, and say what scales with the batch",
    .operands = "[N=]INPUT [N=]INPUT...",
    .details = "INPUT is a trace, a PyTorch memory snapshot or profile, or a folder of them.\n"
               "With the batch size N of each, it also gives the bytes for each sample.",
    .example = "vramtrace compare 8=batch-8 16=batch-16",
    .run = run_compare,
};
