#include "render/exit_check.h"

#include <inttypes.h>

#include "advice/exit_words.h"

enum { SHOWN_CALLERS = 3, SHOWN_PATHS = 4 };

/* "load.cu:12 in load, from main.cu:40 in main", or NULL. The site is often a wrapper's. */
static char *callers_text(struct sites *sites, uint32_t stack)
{
    struct caller_walk walk = caller_walk_begin(sites, stack);
    struct location location;
    char *text = NULL;

    for (int shown = 0; shown < SHOWN_CALLERS && caller_walk_next(&walk, &location); shown++) {
        char *longer = string_format("%s%s%s", text ? text : "", text ? ", from " : "",
                                     location_text(&location).text);

        free(text);
        text = longer;
    }
    return text;
}

static void print_callers(const struct terminal *terminal, struct sites *sites, uint64_t stack)
{
    char *callers = callers_text(sites, (uint32_t)stack);

    if (callers)
        terminal_line(terminal, STYLE_DIM, "      called from %s", callers);
    free(callers);
}

static void print_rest(const struct terminal *terminal, const char *indent, size_t count,
                       size_t shown)
{
    if (count > shown)
        terminal_line(terminal, STYLE_DIM, "%sand %zu more; --top 0 shows all", indent,
                      count - shown);
}

static void print_paths(const struct text_view *view, struct sites *sites,
                        const remnant_list *paths)
{
    const size_t most = view->rows == SIZE_MAX ? SIZE_MAX : SHOWN_PATHS;

    if (paths->count == 1) {
        print_callers(&view->terminal, sites, paths->items->stack);
        return;
    }
    for (size_t i = 0; i < paths->count && i < most; i++) {
        const struct remnant *path = &paths->items[i];
        char *callers = callers_text(sites, path->stack);

        terminal_line(&view->terminal, STYLE_DIM, "      %s in %s block%s, called from %s",
                      SIZE_TEXT(path->bytes), COUNT_TEXT(path->blocks), plural(path->blocks),
                      callers ? callers : "outside the program");
        free(callers);
    }
    print_rest(&view->terminal, "      ", paths->count, most);
}

/* " on GPU 1", where the process used several. */
static struct short_text device_phrase(const struct results *results, uint32_t device)
{
    struct short_text phrase = {""};

    if (device && results->devices.count > 1)
        snprintf(phrase.text, sizeof phrase.text, " on GPU %" PRId64,
                 results_ordinal(results, device));
    return phrase;
}

static void print_heading(const struct terminal *terminal, const char *title)
{
    terminal_blank_line(terminal);
    terminal_line(terminal, STYLE_BOLD, "%s", title);
}

static void print_unfreed(const struct text_view *view, const struct exit_check *check)
{
    struct sites *sites = &check->results->sites;

    if (check->unfreed.count)
        print_heading(&view->terminal, "Never freed");
    for (size_t i = 0; i < check->unfreed.count && i < view->rows; i++) {
        const struct remnant *total = &check->unfreed.items[i].total;

        terminal_line(&view->terminal, STYLE_BAD, "  %s of %s memory%s in %s block%s, at %s",
                      SIZE_TEXT(total->bytes), memory_name(total->memory),
                      device_phrase(check->results, total->device).text, COUNT_TEXT(total->blocks),
                      plural(total->blocks), site_with_source(sites, total->stack).text);
        print_paths(view, sites, &check->unfreed.items[i].paths);
    }
    print_rest(&view->terminal, "  ", check->unfreed.count, view->rows);
}

static void print_earlier_call(const struct terminal *terminal, struct sites *sites,
                               const char *what, uint64_t stack)
{
    if (!stack)
        return;
    terminal_line(terminal, STYLE_PLAIN, "    %s at %s", what,
                  site_with_source(sites, (uint32_t)stack).text);
    print_callers(terminal, sites, stack);
}

static const char *bad_free_title(uint64_t kind)
{
    return kind == VRT_BAD_FREE_DOUBLE       ? "Double free"
           : kind == VRT_BAD_FREE_INTERIOR   ? "Interior free"
           : kind == VRT_BAD_FREE_MISMATCHED ? "Mismatched free"
                                             : "Free of an unknown address";
}

static void print_bad_frees(const struct text_view *view, const struct exit_check *check)
{
    const struct terminal *terminal = &view->terminal;
    struct sites *sites = &check->results->sites;

    if (check->bad_frees.count)
        print_heading(terminal, "Bad frees");
    for (size_t i = 0; i < check->bad_frees.count && i < view->rows; i++) {
        const struct vrt_bad_free *bad = &check->bad_frees.items[i];
        char *text = bad_free_text(bad);
        char times[64] = "";

        if (bad->count > 1)
            snprintf(times, sizeof times, ", %s times,", COUNT_TEXT((int64_t)bad->count));
        terminal_line(terminal, STYLE_BAD, "  %s%s at %s", bad_free_title(bad->kind), times,
                      site_with_source(sites, (uint32_t)bad->stack).text);
        print_callers(terminal, sites, bad->stack);
        print_earlier_call(terminal, sites, "allocated", bad->alloc_stack);
        print_earlier_call(terminal, sites,
                           bad->kind == VRT_BAD_FREE_DOUBLE ? "first freed"
                                                            : "an earlier block was freed",
                           bad->free_stack);
        terminal_line(terminal, STYLE_GOOD, "    %s", text);
        free(text);
    }
    print_rest(terminal, "  ", check->bad_frees.count, view->rows);
}

static void print_kept_apart(const struct text_view *view, const struct exit_check *check)
{
    const struct terminal *terminal = &view->terminal;

    if (check->caches.count || check->kept_apart.count)
        print_heading(terminal, "Held by libraries, and not counted");
    array_for_each (cache, &check->caches)
        terminal_line(terminal, STYLE_PLAIN, "  %s%s in the pool of %s", SIZE_TEXT(cache->bytes),
                      device_phrase(check->results, cache->device).text, cache->name);
    for (size_t i = 0; i < check->kept_apart.count && i < view->rows; i++) {
        const struct remnant *total = &check->kept_apart.items[i].total;
        const struct site site = site_of(&check->results->sites, total->stack);

        terminal_line(terminal, STYLE_PLAIN, "  %s of %s memory%s in %s block%s, by %s for %s",
                      SIZE_TEXT(total->bytes), memory_name(total->memory),
                      device_phrase(check->results, total->device).text, COUNT_TEXT(total->blocks),
                      plural(total->blocks), total->owner.text,
                      site.known ? location_text(&site.location).text : "an unknown site");
    }
    print_rest(terminal, "  ", check->kept_apart.count, view->rows);
}

static void print_verdict(const struct text_view *view, const struct exit_check *check)
{
    const struct results *results = check->results;
    const int64_t number = known_or(results->rank, results->pid);
    char *faults = exit_totals_text(check->faults);
    char *suppressed = exit_totals_text(check->suppressed);
    char who[64] = "";

    if (view->names_processes && is_known(number))
        snprintf(who, sizeof who, " of %s %" PRId64, is_known(results->rank) ? "rank" : "process",
                 number);
    if (faults)
        terminal_line(&view->terminal, STYLE_BOLD, "%s the exit%s: %s.",
                      results->remains.has_exited ? "At" : "Before", who, faults);
    else if (why_exit_is_unseen(results) || why_partial(results))
        terminal_line(&view->terminal, STYLE_WARNING,
                      "The trace%s cannot show whether everything was freed.", who);
    else
        terminal_line(&view->terminal, STYLE_GOOD, "At the exit%s: no leak, and no bad free.", who);
    if (suppressed)
        terminal_line(&view->terminal, STYLE_DIM, "Suppressed: %s.", suppressed);
    free(faults);
    free(suppressed);
}

void print_exit_check(const struct text_view *view, const struct exit_check *check)
{
    sentence_list notes = notes_on_exit(check), more = notes_on_trace(check->results);

    print_verdict(view, check);
    print_unfreed(view, check);
    print_bad_frees(view, check);
    print_kept_apart(view, check);
    if (notes.count || more.count)
        terminal_blank_line(&view->terminal);
    print_and_free_notes(&view->terminal, notes);
    print_and_free_notes(&view->terminal, more);
}

void print_exit_hint(const struct terminal *terminal, struct exit_totals faults, const char *input)
{
    char *text = exit_totals_text(faults);

    if (text)
        terminal_line(terminal, STYLE_WARNING, "%s: `vramtrace leaks --at-exit %s` has the lines.",
                      text, input);
    free(text);
}

void print_exit_hint_of(const struct terminal *terminal, struct results *results, const char *input)
{
    print_exit_hint(terminal, exit_faults_to_mention(results), input);
}
