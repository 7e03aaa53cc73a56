#include "render/steps.h"
#include "render/text/table.h"

#define BAR_WIDTH 16

static struct site_text describe_source(struct results *results, const struct steps *steps)
{
    const struct site site = site_of(&results->sites, steps->stack);
    struct site_text text, place = {""};

    if (site.known)
        snprintf(place.text, sizeof place.text, " at %.160s", location_place(&site.location).text);
    if (steps->source == STEPS_FROM_MARKS)
        snprintf(text.text, sizeof text.text, "from the program's marks");
    else if (steps->source == STEPS_FROM_RANGES)
        snprintf(text.text, sizeof text.text, "from the program's ranges, such as \"%.160s\"",
                 tables_string(results->sites.tables, steps->range_name));
    else if (steps->source == STEPS_FROM_REQUESTS)
        snprintf(text.text, sizeof text.text, "from the requests to the model%.200s", place.text);
    else if (steps->source == STEPS_FROM_REPETITION)
        snprintf(text.text, sizeof text.text, "inferred from the allocation that recurs%.200s",
                 place.text);
    else if (steps->passes_per_step > 1)
        snprintf(text.text, sizeof text.text,
                 "inferred from the optimizer's updates, each after %s backward passes%.200s",
                 COUNT_TEXT(steps->passes_per_step), place.text);
    else
        snprintf(text.text, sizeof text.text, "inferred from the backward pass%.200s", place.text);
    return text;
}

static const char *ways_to_mark(const struct results *results)
{
    return tables_property(results->sites.tables, "python_version")
               ? "vramtrace.step(), or an NVTX range named \"step\""
               : "vramtrace_step(), or an NVTX range named \"step\"";
}

void print_steps_headline(const struct text_view *view, struct results *results,
                          const struct steps *steps, uint32_t device)
{
    const int64_t count = (int64_t)steps->list.count;
    const struct site_text label = device_label(view, results, device);

    if (!count)
        terminal_line(&view->terminal, STYLE_BOLD,
                      "%s: no steps, since nothing repeats. Mark them with %s.", label.text,
                      ways_to_mark(results));
    else
        terminal_line(&view->terminal, STYLE_BOLD, "%s: %s step%s, %s", label.text,
                      COUNT_TEXT(count), plural(count), describe_source(results, steps).text);
    if (count && steps->is_tentative && steps->source == STEPS_FROM_REPETITION)
        terminal_line(
            &view->terminal, STYLE_WARNING,
            "These may instead be a model's layers or a set-up loop. Marks settle it: %s.",
            ways_to_mark(results));
    if (!steps_are_counted(steps))
        terminal_line(&view->terminal, STYLE_WARNING,
                      "The steps in a gap of the trace could not be counted, so those after it "
                      "are numbered too low.");
}

static void add_usage(struct table *table, const struct step_table *steps,
                      const struct usage *usage, int64_t highest)
{
    const struct extremes *shown = step_table_shown(steps, usage);

    table_cell(table, "%s",
               is_known(usage->microseconds) ? DURATION_TEXT(usage->microseconds) : "");
    table_cell(table, "%s", SIZE_TEXT(shown->floor));
    table_cell(table, "%s", SIZE_TEXT(shown->peak));
    table_cell(table, "%s", bar_of(shown->peak, highest, BAR_WIDTH).text);
    table_cell(table, "%s", SIZE_TEXT(shown->held));
    table_cell(table, "%s", COUNT_TEXT(shown->allocations));
    table_cell(table, "%s", is_known(usage->launches) ? COUNT_TEXT(usage->launches) : "");
    table_cell(table, "%s", usage->ooms ? "out of memory" : "");
}

static struct table begin_table(const struct step_table *steps, const char *columns,
                                const char *first, const char *second)
{
    struct table table = {.columns = columns};

    table_heading(&table, (const char *const[]){first, second, "time", "floor", "peak", "",
                                                steps->is_mixed ? "held" : "reserved",
                                                "allocations", "launches", ""});
    return table;
}

static void add_phase_cell(struct table *table, const struct phase_row *phase)
{
    if (phase && phase->passes > 1)
        table_cell(table, "%s, %s passes", phase_name(phase->phase), COUNT_TEXT(phase->passes));
    else
        table_cell(table, "%s", phase ? phase_name(phase->phase) : "");
}

static void add_step(struct table *table, const struct step_table *steps,
                     const struct step_row *row, int64_t highest)
{
    const struct phase_row *phases;
    const size_t phase_count = step_table_phases(steps, row, &phases);

    if (!row->is_between)
        table_cell(table, "%s", COUNT_TEXT(row->number));
    else if (row->number == 0)
        table_cell(table, "%s", steps->rows.count > 1 ? "before" : "all");
    else
        table_cell(table, "%s", row == array_last(&steps->rows) ? "after" : "between");
    add_phase_cell(table, phase_count == 1 ? phases : NULL);
    add_usage(table, steps, &row->usage, highest);
    for (size_t i = 0; phase_count > 1 && i < phase_count; i++) {
        table_cell(table, "%s", "");
        add_phase_cell(table, &phases[i]);
        add_usage(table, steps, &phases[i].usage, highest);
    }
}

static const struct step_row *highest_row(const struct step_table *steps)
{
    const struct step_row *highest = steps->rows.items;

    array_for_each (row, &steps->rows) {
        if (step_table_shown(steps, &row->usage)->peak >
            step_table_shown(steps, &highest->usage)->peak)
            highest = row;
    }
    return highest;
}

/* A long run shows its start, its end, its peak and its first OOMs. */
static void print_rows(const struct text_view *view, const struct step_table *steps)
{
    const struct step_row *highest = highest_row(steps);
    const size_t count = steps->rows.count, edge = view->rows / 3 + 1;
    struct table table = begin_table(steps, "rlrrrbrrrl", "step", "");
    size_t left_out = 0, ooms = 0;
    bool was_shown = true;

    for (size_t i = 0; i < count; i++) {
        const struct step_row *row = &steps->rows.items[i];
        bool is_shown = count <= view->rows || i < edge || i + edge >= count || row == highest ||
                        (row->usage.ooms && ooms++ < edge / 2);
        bool skips = !is_shown || (i && row->number > row[-1].number + !row->is_between);

        for (size_t column = 0; was_shown && skips && table.columns[column]; column++)
            table_cell(&table, "%s", column ? "" : "…");
        if (is_shown)
            add_step(&table, steps, row, step_table_shown(steps, &highest->usage)->peak);
        left_out += !is_shown;
        was_shown = is_shown;
    }
    terminal_blank_line(&view->terminal);
    table_print(&table, &view->terminal);
    if (left_out)
        terminal_line(&view->terminal, STYLE_DIM, "  %s more rows; --all shows them",
                      COUNT_TEXT((int64_t)left_out));
}

static void print_ranges(const struct text_view *view, const struct steps_view *steps)
{
    const size_t count = steps->table.ranges.count, deepest = 8;
    const int64_t highest =
        step_table_shown(&steps->table, &highest_row(&steps->table)->usage)->peak;
    struct table table = begin_table(&steps->table, "srrrrbrrrl", "range", "times");

    for (size_t i = 0; i < count && i < view->rows; i++) {
        const struct range_row *range = &steps->table.ranges.items[i];

        table_cell(&table, "%*s%s", (int)(range->depth < deepest ? range->depth : deepest), "",
                   tables_string(steps->results->sites.tables, range->name));
        table_cell(&table, "%s", COUNT_TEXT(range->count));
        add_usage(&table, &steps->table, &range->usage, highest);
    }
    terminal_blank_line(&view->terminal);
    table_print(&table, &view->terminal);
    if (count > view->rows)
        terminal_line(&view->terminal, STYLE_DIM, "  %s more ranges; --all shows them",
                      COUNT_TEXT((int64_t)(count - view->rows)));
}

void print_steps(const struct text_view *view, const struct steps_view *steps)
{
    print_steps_headline(view, steps->results, steps->steps, steps->table.device);
    if (!steps->table.rows.count)
        return;
    print_rows(view, &steps->table);
    if (steps->table.ranges.count)
        print_ranges(view, steps);
}
