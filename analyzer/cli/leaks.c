#include "render/leaks.h"
#include "cli/stepped_input.h"
#include "render/json_parts.h"

#define USUAL_ROWS 8

typedef ARRAY(struct leaks_view) leaks_view_list;

/* A helper process with too few steps does not fail the check, as long as another had enough. */
static bool passes_check(const leaks_view_list *views)
{
    bool could_tell = false;

    array_for_each (view, views) {
        if (view->leaks.list.count)
            return false;
        could_tell |= view->leaks.has_enough_steps;
    }
    return could_tell;
}

static void show(const struct stepped_input *stepped, const leaks_view_list *views, size_t rows)
{
    const struct text_view text = {.terminal = terminal_open(stdout),
                                   .rows = rows,
                                   .names_processes = stepped->surveys.count > 1};

    if (stepped->input.json) {
        struct json json = json_begin(stdout);

        json_leaks_fields(&json, views->items, views->count);
        json_processes_fields(&json, stepped->surveys.items, stepped->surveys.count);
        json_end(&json);
        return;
    }
    for (size_t i = 0; i < views->count; i++) {
        print_leaks(&text, &views->items[i]);
        stepped_input_print_between(stepped, i, &text.terminal);
    }
}

static int run_leaks(int argc, char **argv)
{
    bool is_check = false, all = false;
    const struct option_spec options[] = {
        {"fail", NULL, "Exit with 1 if there is a leak, or too few steps to tell",
         .flag = &is_check},
        {"all", NULL, "Show every leak", .flag = &all},
        {0},
    };
    struct stepped_input stepped = {0};
    leaks_view_list views = {0};

    input_parse(&stepped.input, &leaks_command, options, argc, argv);
    stepped_input_open(&stepped);
    array_for_each (device, &stepped.devices) {
        struct survey *survey = device->survey;
        struct leaks leaks = leaks_find(survey->trace, &survey->sites, device->steps, device->id);

        array_push(&views, (struct leaks_view){survey, device->steps, leaks});
    }
    show(&stepped, &views, all ? SIZE_MAX : USUAL_ROWS);

    int status = is_check && !passes_check(&views) ? EXIT_CHECK_FAILED : EXIT_DONE;
    array_for_each (view, &views)
        leaks_free(&view->leaks);
    array_free(&views);
    stepped_input_close(&stepped);
    return status;
}

const struct command leaks_command = {
    .name = "leaks",
    .summary = "Show what grows from one iteration to the next",
    .operands = "INPUT",
    .details = "Warm-up, optimizer state, bounded caches and varying batches are not leaks.",
    .example = "vramtrace leaks train-trace --fail",
    .run = run_leaks,
};
