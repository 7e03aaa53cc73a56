#include "render/steps.h"
#include "cli/stepped_input.h"
#include "render/json_parts.h"

#define USUAL_ROWS 40

static int run_steps(int argc, char **argv)
{
    bool all = false;
    const struct option_spec options[] = {{"all", NULL, "Show every row", .flag = &all}, {0}};
    struct stepped_input stepped = {0};
    ARRAY(struct steps_view) views = {0};

    input_parse(&stepped.input, &steps_command, options, argc, argv);
    stepped_input_open(&stepped);
    array_for_each (device, &stepped.devices)
        array_push(&views, (struct steps_view){device->survey, device->steps,
                                               step_table_measure(device->survey->trace,
                                                                  device->steps, device->id)});
    if (stepped.input.json) {
        struct json json = json_begin(stdout);

        json_steps_fields(&json, views.items, views.count);
        json_processes_fields(&json, stepped.surveys.items, stepped.surveys.count);
        json_end(&json);
    }

    const struct text_view text = {.terminal = terminal_open(stdout),
                                   .rows = all ? SIZE_MAX : USUAL_ROWS,
                                   .names_processes = stepped.surveys.count > 1};
    for (size_t i = 0; i < views.count; i++) {
        if (!stepped.input.json) {
            print_steps(&text, &views.items[i]);
            stepped_input_print_between(&stepped, i, &text.terminal);
        }
        step_table_free(&views.items[i].table);
    }
    array_free(&views);
    stepped_input_close(&stepped);
    return EXIT_DONE;
}

const struct command steps_command = {
    .name = "steps",
    .summary = "Show each iteration and named range: time, memory and kernel launches",
    .operands = "INPUT",
    .details = "Steps come from the program's marks, or else from what repeats.",
    .example = "vramtrace steps train-trace",
    .run = run_steps,
};
