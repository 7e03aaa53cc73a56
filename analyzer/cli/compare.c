#include "render/compare.h"
#include "cli/sized_runs.h"
#include "render/html/html.h"

#define USUAL_ROWS 10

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
        html_write_comparison(html, &comparison);
    comparison_free(&comparison);
    sized_runs_close(&runs);
    return EXIT_DONE;
}

const struct command compare_command = {
    .name = "compare",
    .summary = "Set runs side by side, and say what scales with the batch",
    .operands = "[N=]INPUT [N=]INPUT...",
    .details = "INPUT is a trace, a folder of traces or a PyTorch memory snapshot.\n"
               "With the batch size N of each, it also gives the bytes for each sample.",
    .example = "vramtrace compare 8=batch-8 16=batch-16",
    .run = run_compare,
};
