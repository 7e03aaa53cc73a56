#include "cli/leaks_at_exit.h"

#include <inttypes.h>

#include "advice/exit_words.h"
#include "cli/check.h"
#include "cli/listing.h"
#include "render/exit_check.h"
#include "render/json/parts.h"

/* The arrays of the JSON beside `unfreed`, which the listing itself writes. */
static const struct {
    const char *key;
    void (*write)(struct json *json, const struct exit_check *check);
} arrays[] = {
    {"bad_frees", json_bad_frees}, {"kept_apart", json_kept_apart}, {"caches", json_caches}};

struct checker {
    struct listing listing;
    struct json_aside asides[COUNT_OF(arrays)];
    suppression_list suppressions;
    bool *is_used;
    struct exit_totals faults, suppressed;
    sentence_list unseen; /* Why each process that cannot pass cannot. */
    sentence_list notes;
};

static void write_json(struct checker *checker, const struct exit_check *check)
{
    sentence_list notes = notes_on_exit(check);

    json_unfreed(&checker->listing.json, check);
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        arrays[i].write(&checker->asides[i].items, check);
    array_for_each (note, &notes)
        sentence_list_add(&checker->notes, "%s: %s", check->results->path, *note);
    sentence_list_free(&notes);
}

static void add_check(struct checker *checker, const struct exit_check *check)
{
    const struct results *results = check->results;
    const char *why = why_exit_is_unseen(results);

    listing_begin_item(&checker->listing);
    if (checker->listing.input->json)
        write_json(checker, check);
    else
        print_exit_check(&checker->listing.view, check);
    exit_totals_add(&checker->faults, check->faults);
    exit_totals_add(&checker->suppressed, check->suppressed);
    for (size_t i = 0; i < checker->suppressions.count; i++)
        checker->is_used[i] |= check->is_used[i];
    if (why)
        sentence_list_add(&checker->unseen, "%s %s", results->path, why);
}

static bool check_process(struct results *results, const struct task *task, void *context)
{
    struct checker *checker = context;
    struct exit_check check = exit_check_of(results, &checker->suppressions);
    struct error error;

    task_await_turn(task);
    listing_add_process(&checker->listing, results);
    if (results->trace->lacks & TRACE_LACKS_DRIVER) {
        error_set(&error,
                  "%s shows neither the driver's memory nor an exit: for --at-exit, record the "
                  "program with `vramtrace run`",
                  results->path);
        listing_refuse(&checker->listing, &error);
        sentence_list_add(&checker->unseen, "%s shows no exit", results->path);
    } else {
        add_check(checker, &check);
    }
    exit_check_free(&check);
    return false;
}

static void note_unused(struct checker *checker, const char *path)
{
    array_for_each (each, &checker->suppressions) {
        if (!checker->is_used[each - checker->suppressions.items])
            sentence_list_add(&checker->notes, "%s:%" PRId64 " (%s:%s) matched nothing.", path,
                              each->line, fault_name(each->fault), each->pattern);
    }
}

static void end_json(struct checker *checker, bool is_conclusive)
{
    struct json *json = &checker->listing.json;

    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        json_aside_end(&checker->asides[i], json, arrays[i].key);
    json_bool(json, "conclusive", is_conclusive);
    json_exit_totals(json, "suppressed", checker->suppressed);
    json_strings(json, "notes", checker->notes.items, checker->notes.count);
    json_end(json);
}

static bool passes(const struct checker *checker, const struct job *job)
{
    if (checker->faults.blocks || checker->faults.bad_frees || !check_sees_whole_job("--fail", job))
        return false;
    return !checker->unseen.count || check_cannot_pass("--fail", "%s", checker->unseen.items[0]);
}

static bool is_conclusive(const struct checker *checker, const struct job *job)
{
    array_for_each (process, &job->processes) {
        if ((*process)->why_partial)
            return false;
    }
    return !checker->unseen.count && !job->unreadable.count && !job->missing_ranks.count;
}

int run_leaks_at_exit(struct input *input, const char *suppressions, size_t rows, bool is_check)
{
    struct checker checker = {0};
    struct error error;

    if (suppressions && !suppressions_read(&checker.suppressions, suppressions, &error))
        fail("%s", error.message);
    checker.is_used = memory_zeroed(checker.suppressions.count + 1, sizeof *checker.is_used);
    input_list(input);
    input_sort(input);
    listing_begin(&checker.listing, input, "unfreed");
    checker.listing.view.rows = rows;
    for (size_t i = 0; input->json && i < COUNT_OF(arrays); i++)
        json_aside_begin(&checker.asides[i]);

    struct job job = job_read(input, check_process, &checker);
    listing_end(&checker.listing, &job);
    note_unused(&checker, suppressions);
    if (input->json)
        end_json(&checker, is_conclusive(&checker, &job));
    else
        print_notes(&checker.listing.view.terminal, checker.notes.items, checker.notes.count);

    const bool fails = is_check && !passes(&checker, &job);
    job_free(&job);
    sentence_list_free(&checker.notes);
    sentence_list_free(&checker.unseen);
    suppressions_free(&checker.suppressions);
    free(checker.is_used);
    input_close(input);
    return fails ? EXIT_CHECK_FAILED : EXIT_DONE;
}
