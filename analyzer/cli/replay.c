#include "render/replay.h"
#include "cli/scenario_options.h"
#include "cli/surveys.h"
#include "render/json_parts.h"

typedef ARRAY(struct replay) replay_list;

/* A device that cannot be replayed gets a warning, unless none can. */
static replay_list replay_all(const struct input *input, const survey_list *surveys,
                              const struct scenario *scenario)
{
    replay_list replays = {0};
    ARRAY(struct error) refusals = {0};

    array_for_each (survey, surveys) {
        array_for_each (device, &(*survey)->devices) {
            struct replay replay;
            struct error error;

            if (!device->peak_footprint && !(*survey)->log.ooms.count)
                continue;
            if (replay_device(&replay, *survey, device, scenario, &error))
                array_push(&replays, replay);
            else
                array_push(&refusals, error);
        }
    }
    if (!replays.count && refusals.count)
        fail("%s", refusals.items[0].message);
    if (!replays.count)
        fail("%s shows no allocation on a GPU: `vramtrace report` says what it holds", input->path);
    array_for_each (error, &refusals)
        warning("%s", error->message);
    array_free(&refusals);
    return replays;
}

static void print_replays(const replay_list *replays, bool names_processes)
{
    struct text_view view = {terminal_open(stdout), .names_processes = names_processes};

    array_for_each (replay, replays) {
        if (replay != replays->items)
            terminal_blank_line(&view.terminal);
        print_replay(&view, replay);
    }
}

static int run_replay(int argc, char **argv)
{
    struct scenario_options given = {.capacity = UNKNOWN};
    const struct option_spec options[] = {SCENARIO_OPTIONS(given), {0}};
    struct input input;
    struct error error;

    input_parse(&input, &replay_command, options, argc, argv);

    struct scenario scenario = scenario_from(&given);
    if (!input_open(&input, &error))
        fail("%s", error.message);

    survey_list surveys = surveys_of(&input);
    replay_list replays = replay_all(&input, &surveys, &scenario);
    if (input.json) {
        struct json json = json_begin(stdout);

        json_replays_fields(&json, replays.items, replays.count);
        json_processes_fields(&json, surveys.items, surveys.count);
        json_end(&json);
    } else {
        print_replays(&replays, surveys.count > 1);
    }
    array_for_each (replay, &replays)
        replay_free(replay);
    array_free(&replays);
    surveys_free(&surveys);
    input_close(&input);
    return EXIT_DONE;
}

const struct command replay_command = {
    .name = "replay",
    .summary = "Try the recorded requests under other allocator settings or on another card",
    .operands = "INPUT",
    .details = "INPUT is a trace, a folder of traces or a PyTorch memory snapshot.\n"
               "Memory outside the pool counts against the card.",
    .example = "vramtrace replay train-trace --alloc-conf expandable_segments:True --gpu t4",
    .run = run_replay,
};
