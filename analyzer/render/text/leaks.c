#include <inttypes.h>

#include "advice/advice.h"
#include "advice/keeping.h"
#include "frameworks/frame_rules.h"
#include "render/leaks.h"
#include "render/steps.h"

#define SHOWN_CALLERS 3
#define SHOWN_KEEPERS 3

static bool is_same_line(const struct location *first, const struct location *second)
{
    return first->line && first->line == second->line && strcmp(first->file, second->file) == 0;
}

/* The site may be a wrapper of cudaMalloc, or the one line that starts a library's trainer. */
static void print_context(const struct terminal *terminal, struct sites *sites, uint32_t stack)
{
    struct stack_walk walk = stack_walk_begin(sites->tables, stack);
    const uint8_t site_rank = sites_facts(sites, stack)->own_rank;
    struct location location, inner = {0};
    bool has_shown_package = false;

    for (int seen = 0; seen <= SHOWN_CALLERS && stack_walk_next(&walk, &location);) {
        enum own_rank rank =
            frame_own_rank(&location, sites->own_patterns, sites->own_pattern_count);

        if (location.is_cut) {
            terminal_line(terminal, STYLE_DIM, "    %s", VRT_CUT_NAME);
        } else if (rank == site_rank) {
            /* A comprehension or a lambda is called from its own line. */
            if (seen++ > 0 && !is_same_line(&location, &inner))
                terminal_line(terminal, STYLE_DIM, "    called from %s",
                              location_text(&location).text);
            inner = location;
        } else if (rank == RANK_PACKAGE && !seen && !has_shown_package) {
            terminal_line(terminal, STYLE_DIM, "    allocated by %s",
                          location_text(&location).text);
            has_shown_package = true;
        }
    }
}

static void print_what_and_who(const struct terminal *terminal, struct sites *sites,
                               const struct leak *leak)
{
    const struct labels labels = labels_of(sites, &leak->origin);
    const struct site_text what = labels_text(sites, &labels);

    if (*what.text && leak->kind != LEAK_PRIVATE_POOLS)
        terminal_line(terminal, STYLE_PLAIN, "    %s %s",
                      leak->largest_rate < leak->bytes_per_step ? "The largest part is" : "It is",
                      what.text);
    for (size_t i = 0; i < leak->kept_by.count && i < SHOWN_KEEPERS; i++) {
        const struct share *share = &leak->kept_by.items[i];
        const struct vrt_survey *survey = keeper_of(sites, share).survey;
        struct site_text when = {""};

        if (survey->reason == VRT_SURVEY_GROWTH)
            site_text_add(&when, "", " when last seen, during the run");
        terminal_line(terminal, STYLE_BOLD, "    Kept by %s, %s%s", keeper_text(sites, share).text,
                      SIZE_TEXT(share->bytes), when.text);
    }
}

static void print_filling(const struct terminal *terminal, struct sites *sites,
                          const struct leaks *leaks)
{
    array_for_each (leak, &leaks->filling) {
        const struct keeper keeper = keeper_of(sites, leak->kept_by.items);
        const bool fits =
            !is_known(leaks->room) || leak->final_bytes - leak->last_bytes <= leaks->room;

        terminal_line(terminal, fits ? STYLE_PLAIN : STYLE_WARNING,
                      "Still filling, by %s a step: %s stops at %s items, an estimated %s%s.",
                      SIZE_TEXT(leak->bytes_per_step), keeper_text(sites, leak->kept_by.items).text,
                      COUNT_TEXT(keeper.limit), SIZE_TEXT(leak->final_bytes),
                      fits ? "" : ", for which the card has no room");
    }
}

static void print_each_leak(const struct text_view *view, const struct leaks_view *leaks)
{
    const struct terminal *terminal = &view->terminal;
    const size_t count = leaks->leaks.list.count;
    struct advice last = {0};

    for (size_t i = 0; i < count && i < view->rows; i++) {
        const struct leak *leak = &leaks->leaks.list.items[i];
        struct advice advice = advice_for_leak(&leaks->results->sites, leak);
        const char *fix = advice.fixes.items->reason;

        terminal_blank_line(terminal);
        terminal_line(terminal, STYLE_BAD, "  %s a step at %s", SIZE_TEXT(leak->bytes_per_step),
                      site_with_source(&leaks->results->sites, leak->stack).text);
        print_context(terminal, &leaks->results->sites, leak->stack);
        print_what_and_who(terminal, &leaks->results->sites, leak);
        terminal_line(terminal, STYLE_PLAIN, "    %s", advice.findings.items->text);
        if (!i || strcmp(fix, last.fixes.items->reason) != 0)
            terminal_line(terminal, STYLE_GOOD, "    %s", fix);
        advice_free(&last);
        last = advice;
    }
    advice_free(&last);
    if (count > view->rows)
        terminal_line(terminal, STYLE_DIM, "  %zu smaller ones; --top 0 shows them",
                      count - view->rows);
}

static void print_conclusion(const struct terminal *terminal, const struct leaks_view *view)
{
    const struct leaks *leaks = &view->leaks;
    int64_t rate = 0;

    array_for_each (leak, &leaks->list)
        rate += leak->bytes_per_step;
    if (leaks->list.count)
        terminal_line(terminal, STYLE_PLAIN, "%zu site%s by %s a step.", leaks->list.count,
                      leaks->list.count == 1 ? " grows" : "s grow", SIZE_TEXT(rate));
    else if (!leaks->has_enough_steps)
        terminal_line(terminal, STYLE_WARNING,
                      "There are too few steps to tell a leak from warm-up: record at least %d, "
                      "and better 50.",
                      LEAKS_LEAST_STEPS);
    else if (leaks->gap_may_hide_leak)
        terminal_line(
            terminal, STYLE_WARNING,
            "No site keeps growing in the steps that the trace has, but a leak may lie in "
            "its gap: record again with a larger --max-size, or with none.");
    else if (leaks->filling.count)
        terminal_line(terminal, STYLE_GOOD, "No leak: what grows has a bound.");
    else
        terminal_line(terminal, STYLE_GOOD,
                      "No leak: no site keeps growing from step %" PRId64 " to step %" PRId64 ".",
                      leaks->first_step, leaks->last_step);

    if (leaks->list.count && leaks->ran_out)
        terminal_line(terminal, STYLE_BAD,
                      "The program ran out of memory; `vramtrace explain` has that moment.");
    else if (leaks->list.count && is_known(leaks->steps_until_oom))
        terminal_line(terminal, STYLE_WARNING,
                      "At that rate, memory lasts for an estimated %s more step%s at most.",
                      COUNT_TEXT(leaks->steps_until_oom), plural(leaks->steps_until_oom));
}

static void print_creep(const struct terminal *terminal, const struct creep *creep)
{
    struct advice advice = advice_for_creep(creep);

    terminal_blank_line(terminal);
    terminal_line(terminal, STYLE_WARNING, "%s", advice.findings.items->text);
    terminal_line(terminal, STYLE_GOOD, "%s", advice.fixes.items->reason);
    advice_free(&advice);
}

void print_leaks(const struct text_view *view, const struct leaks_view *leaks)
{
    print_steps_headline(view, leaks->results, leaks->steps, leaks->leaks.device);
    print_conclusion(&view->terminal, leaks);
    print_filling(&view->terminal, &leaks->results->sites, &leaks->leaks);
    print_each_leak(view, leaks);
    if (leaks->leaks.creep.is_found)
        print_creep(&view->terminal, &leaks->leaks.creep);

    share_list now = shares_now(leaks->results, leaks->leaks.device);
    print_keepers(view, &leaks->results->sites, &now, "Kept now by");
    array_free(&now);
}
