#include "render/leaks.h"
#include "analysis/schedule.h"
#include "cli/check.h"
#include "cli/leaks_at_exit.h"
#include "cli/listing.h"
#include "render/exit_check.h"

#define USUAL_ROWS 8

/* JSON lists the leaks of all processes together, so each waits as text for its place. */
struct written_leak {
    int64_t bytes_per_step;
    size_t order;
    char *json;
};

struct leaks_writer {
    struct listing listing;
    ARRAY(struct written_leak) leaks;
    bool has_leak;
    const char *why_unsure; /* Or NULL. */
    /* The largest footprints among the processes that have enough steps, and among the others. */
    int64_t most_compared, most_not_compared;
};

static int by_rate(const void *left, const void *right)
{
    const struct written_leak *first = left, *second = right;
    int order = COMPARE(second->bytes_per_step, first->bytes_per_step);

    return order ? order : COMPARE(first->order, second->order);
}

static void write_device(struct leaks_writer *writer, const struct leaks_view *view)
{
    json_begin_object(&writer->listing.json, NULL);
    json_growth_fields(&writer->listing.json, view);
    json_end_object(&writer->listing.json);
    array_for_each (leak, &view->leaks.list) {
        struct json_aside aside;

        json_aside_begin(&aside);
        json_leak(&aside.items, view, leak);
        array_push(&writer->leaks, (struct written_leak){leak->bytes_per_step, writer->leaks.count,
                                                         json_aside_text(&aside)});
    }
}

static void end_json(struct leaks_writer *writer)
{
    struct json *json = &writer->listing.json;

    array_sort(&writer->leaks, by_rate);
    json_begin_array(json, "leaks");
    array_for_each (leak, &writer->leaks)
        json_add_items(json, leak->json);
    json_end_array(json);
    json_end(json);
    array_free(&writer->leaks);
}

static void note_process(struct leaks_writer *writer, const struct results *results,
                         bool is_compared)
{
    int64_t *most = is_compared ? &writer->most_compared : &writer->most_not_compared;

    array_for_each (device, &results->devices) {
        *most = larger(*most, device->peak_footprint);
        if (device->use == USE_HIDDEN)
            writer->why_unsure = "the memory is in a pool that vramtrace cannot see into";
    }
}

/* A helper with too few steps does not fail the check, if a larger process had enough. */
static bool passes(const struct leaks_writer *writer, const struct job *job)
{
    if (writer->has_leak || !check_sees_whole_job("--fail", job))
        return false;
    if (writer->why_unsure)
        return check_cannot_pass("--fail", "%s", writer->why_unsure);
    if (!is_known(writer->most_compared))
        return false;
    return writer->most_not_compared <= writer->most_compared ||
           check_cannot_pass("--fail", "the process that holds the most has too few steps");
}

static bool show_process(struct results *results, const struct task *task, void *context)
{
    struct leaks_writer *writer = context;
    struct listing *listing = &writer->listing;
    struct details details = details_of(results, &(struct questions){.leaks = true});
    ARRAY(struct leaks_view) views = {0};
    bool is_compared = false;

    array_for_each (device, &details.devices) {
        if (device->device ? device_is_listed(results, device->device)
                           : device->leaks.list.count + device->leaks.filling.count > 0)
            array_push(&views, (struct leaks_view){results, &results->steps, device->leaks});
    }
    task_await_turn(task);
    listing_add_process(listing, results);
    array_for_each (view, &views) {
        listing_begin_item(listing);
        if (listing->input->json)
            write_device(writer, view);
        else
            print_leaks(&listing->view, view);
        writer->has_leak |= view->leaks.list.count > 0;
        is_compared |= view->leaks.has_enough_steps;
        if (view->leaks.gap_may_hide_leak)
            writer->why_unsure = "a leak may lie in a gap of the trace";
    }
    note_process(writer, results, is_compared);
    if (!listing->input->json)
        print_exit_hint_of(&listing->view.terminal, results, listing->input->path);
    if (views.count)
        listing_add_caveats(listing, results);
    array_free(&views);
    details_free(&details);
    return false;
}

static int run_leaks(int argc, char **argv)
{
    struct input input;
    bool is_check = false, is_at_exit = false;
    const char *suppressions = NULL;
    int64_t rows = USUAL_ROWS;
    const struct option_spec options[] = {
        {"at-exit", NULL, "Show what was never freed, and bad frees", .flag = &is_at_exit},
        {"suppressions", "FILE", "With --at-exit, leave out what this file's patterns match",
         .text = &suppressions},
        {"fail", NULL, "Exit with 1 if there is a leak, or the trace cannot tell",
         .flag = &is_check},
        {"top", "N", "Show N leaks, or all with 0", .number = &rows},
        JSON_OPTION(&input.json),
        {0},
    };
    struct leaks_writer writer = {.most_compared = UNKNOWN};

    input_parse(&input, &leaks_command, options, argc, argv);
    if (is_at_exit)
        return run_leaks_at_exit(&input, suppressions, rows_for_top(rows), is_check);
    if (suppressions)
        fail("--suppressions is for the check at the exit: add --at-exit");
    input.for_details = input.asks_for_keepers = true;
    input_list(&input);
    input_sort(&input);
    listing_begin(&writer.listing, &input, "devices");
    writer.listing.view.rows = rows_for_top(rows);

    struct job job = job_read(&input, show_process, &writer);
    listing_end(&writer.listing, &job);
    if (input.json)
        end_json(&writer);

    bool fails = is_check && !passes(&writer, &job);
    job_free(&job);
    input_close(&input);
    return fails ? EXIT_CHECK_FAILED : EXIT_DONE;
}

const struct command leaks_command = {
    .name = "leaks",
    .summary = "Show what grows from one iteration to the next, or was never freed",
    .operands = "INPUT",
    .details = "Warm-up, optimizer state, caches that level off and varying batches are no leaks.",
    .example = "vramtrace leaks train-trace --fail",
    .run = run_leaks,
};
