#include "render/fit.h"

#include <inttypes.h>

#include "process/fit/margin.h"
#include "render/text/parts.h"
#include "render/text/table.h"

#define BAR_WIDTH 16

struct outcome_text replay_outcome(const struct trial *trial)
{
    struct outcome_text outcome = {"fits"};

    if (!trial->fits && is_known(trial->oom_step))
        snprintf(outcome.text, sizeof outcome.text, "out of memory in step %" PRId64 " (%s)",
                 trial->oom_step, trial->cause);
    else if (!trial->fits)
        snprintf(outcome.text, sizeof outcome.text, "out of memory (%s)", trial->cause);
    return outcome;
}

static int by_value(const void *left, const void *right)
{
    return COMPARE(((const struct trial *)left)->value, ((const struct trial *)right)->value);
}

static void print_trials(const struct terminal *terminal, const trial_list *trials)
{
    struct table table = {.columns = "rrbrrl"};
    trial_list sorted = {0};
    bool is_mixed = false;

    array_for_each (trial, trials) {
        array_push(&sorted, *trial);
        is_mixed |= trial->is_mixed;
    }
    array_sort(&sorted, by_value);
    table_heading(&table,
                  (const char *const[]){FIT_PLACEHOLDER, is_mixed ? "peak held" : "peak allocated",
                                        "", is_mixed ? "by pools" : "peak reserved", "time", ""});
    array_for_each (trial, &sorted) {
        table_cell(&table, "%" PRId64, trial->value);
        table_cell(&table, "%s",
                   SIZE_TEXT(is_mixed ? trial->peak_footprint : trial->peak_allocated));
        table_cell(&table, "%s", bar_of(trial_demand(trial), trial->capacity, BAR_WIDTH).text);
        table_cell(&table, "%s", SIZE_TEXT(trial->peak_reserved));
        table_cell(&table, "%s", DURATION_TEXT(trial->microseconds));
        table_cell(&table, "%s", replay_outcome(trial).text);
    }
    table_print(&table, terminal);
    array_free(&sorted);
}

static void print_answer(const struct terminal *terminal, const struct fit_result *result)
{
    const struct trial *best = search_best_fit(&result->trials);
    const int64_t ran = best->steps;

    if (result->ending == FIT_FOUND)
        terminal_line(terminal, STYLE_BOLD,
                      "The largest that fits is %" PRId64 ": it runs, and %" PRId64 " does not.",
                      result->largest, result->largest + 1);
    else if (search_is_flat(&result->trials))
        terminal_line(terminal, STYLE_BOLD,
                      "Every value fits: memory stops growing well below %" PRId64 ".",
                      result->largest);
    else
        terminal_line(terminal, STYLE_BOLD, "%" PRId64 " fits, and --max allows no more.",
                      result->largest);
    if (best->growth)
        terminal_line(terminal, STYLE_WARNING,
                      "That holds for the first %s steps. Memory was still growing by %s a step, "
                      "which fills the card after about %s more.",
                      COUNT_TEXT(ran), SIZE_TEXT(best->growth), COUNT_TEXT(best->steps_left));
    else if (best->was_stopped)
        terminal_line(terminal, STYLE_PLAIN,
                      "That holds for the first %s step%s. A larger batch, a validation pass or a "
                      "leak after them can need more; --steps looks further.",
                      COUNT_TEXT(ran), plural(ran));
    else
        terminal_line(terminal, STYLE_PLAIN,
                      "That holds for the whole program, which ended after %s step%s.",
                      COUNT_TEXT(ran), plural(ran));
}

static void print_margin(const struct terminal *terminal, const struct fit_result *result)
{
    const struct margin margin = margin_of(&result->trials);
    char advice[48] = "";

    if (!result->simulated || !is_known(margin.bytes))
        return;
    if (margin.value == result->largest) {
        terminal_line(terminal, STYLE_PLAIN,
                      "It leaves the %d%% spare that a simulated result needs on a real card.",
                      MARGIN_PERCENT);
        return;
    }
    if (margin.value > 0)
        snprintf(advice, sizeof advice, ": take about %" PRId64, margin.value);
    terminal_line(terminal, STYLE_PLAIN,
                  "On a real card, leave %d%% (%s) spare%s. A search with --capacity %" PRId64
                  "MiB finds the value that does%s.",
                  MARGIN_PERCENT, SIZE_TEXT(margin.bytes), advice, margin.smaller_card / MIB,
                  margin.value == 0 ? ", if any" : "");
}

void print_fit(const struct terminal *terminal, const struct fit_result *result)
{
    if (!result->trials.count)
        return;
    if (result->ending == FIT_FOUND || result->ending == FIT_AT_MOST)
        print_answer(terminal, result);
    else if (result->ending == FIT_NOTHING_FITS)
        terminal_line(terminal, STYLE_BAD,
                      "Nothing fits, not even %" PRId64 ". `vramtrace run` with that value "
                      "explains why.",
                      result->last_value);
    else if (result->ending == FIT_FLAT)
        terminal_line(terminal, STYLE_BAD,
                      "GPU memory does not grow with " FIT_PLACEHOLDER ", up to %" PRId64
                      ". Check that the program uses that argument.",
                      result->last_value);
    else
        terminal_line(terminal, STYLE_BOLD, "The search stopped early, after these runs.");
    if (is_known(result->largest))
        print_margin(terminal, result);
    terminal_blank_line(terminal);
    print_trials(terminal, &result->trials);
    if (result->caveats.count)
        terminal_blank_line(terminal);
    print_notes(terminal, result->caveats.items, result->caveats.count);
}
