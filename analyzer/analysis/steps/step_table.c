#include "analysis/steps/step_table.h"

#include "analysis/ooms.h"
#include "analysis/steps/marks.h"
#include "inference_facts.h"

/* A program that pushes ranges and never pops them must not slow every event down. */
#define MOST_OPEN_RANGES 256

struct open_range {
    uint64_t id, start_time;
    size_t row;
    bool is_nested_in_itself; /* The outer one has the figures. */
};

struct measurement {
    struct step_table table, *result;
    const struct steps *steps;
    struct model *model;
    const struct device *device;
    size_t steps_begun, stints_ended;
    struct phase_row *phase; /* That the latest event was in, or NULL. */
    uint64_t next_boundary, last_end_time;
    int64_t allocated, live; /* Before the latest event. */
    ARRAY(struct open_range) open;
    struct map row_of_name; /* Its index plus 1. */
};

static inline struct usage usage_at_start(const struct device *device)
{
    int64_t allocated = device_allocated(device);
    int64_t live = if_use_is_shown(device, device_live(&device->sums));

    return (struct usage){.pooled = {allocated, allocated, device_reserved(device), 0},
                          .whole = {live, live, device_footprint(&device->sums), 0}};
}

static inline void extremes_add(struct extremes *sum, const struct extremes *part)
{
    sum->floor = smaller(sum->floor, part->floor);
    sum->peak = larger(sum->peak, part->peak);
    sum->held = larger(sum->held, part->held);
    sum->allocations += part->allocations;
}

static inline void usage_add(struct usage *sum, const struct usage *part)
{
    extremes_add(&sum->pooled, &part->pooled);
    extremes_add(&sum->whole, &part->whole);
    sum->ooms += part->ooms;
    sum->launches = figure_sum(sum->launches, part->launches);
}

static void close_row(struct step_table *table, uint64_t time)
{
    struct step_row *row = array_last(&table->rows);

    if (row->is_cut) {
        const struct extremes unknown = {UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN};

        row->usage = (struct usage){UNKNOWN, unknown, unknown, row->usage.ooms, UNKNOWN};
        table->rows.count -= !row->usage.ooms;
        return;
    }
    if (!row->is_between)
        return;
    row->usage.microseconds = larger((int64_t)time - (int64_t)row->start_time, 0);
    if (!step_table_shown(table, &row->usage)->allocations && !row->usage.ooms)
        table->rows.count--;
}

/* Called before the event at which a step begins or ends. */
static void cross_boundary(struct measurement *state, uint64_t event_number)
{
    const step_list *list = &state->steps->list;
    const struct step *next =
        state->steps_begun < list->count ? &list->items[state->steps_begun] : NULL;
    struct step_row row = {.usage = usage_at_start(state->device)};

    if (next && next->first_event <= event_number) {
        row.is_cut = next->extent != STEP_WHOLE;
        row.start_time = next->start_time;
        row.usage.microseconds = larger((int64_t)next->end_time - (int64_t)next->start_time, 0);
        state->next_boundary = next->end_event;
        state->last_end_time = next->end_time;
        state->steps_begun++;
    } else {
        row.is_between = true;
        row.start_time = state->last_end_time;
        state->next_boundary = next ? next->first_event : NEVER;
    }
    row.number = (int64_t)state->steps_begun;
    if (state->table.rows.count)
        close_row(&state->table, row.start_time);
    array_push(&state->table.rows, row);
}

static bool is_step_range(const struct measurement *state, uint64_t name)
{
    const struct tables *tables = &state->model->trace->tables;

    return state->steps->source == STEPS_FROM_RANGES &&
           range_family_key(tables_string(tables, name)) ==
               range_family_key(tables_string(tables, state->steps->range_name));
}

static void begin_range(struct measurement *state, const struct vrt_record *event)
{
    const struct usage start = usage_at_start(state->device);
    struct open_range range = {.id = event->range.id, .start_time = event->time};

    if (state->open.count == MOST_OPEN_RANGES || is_step_range(state, event->range.name))
        return;
    range.row = map_get(&state->row_of_name, event->range.name) - 1;
    if (range.row >= state->table.ranges.count) {
        range.row = state->table.ranges.count;
        array_push(&state->table.ranges,
                   (struct range_row){(uint32_t)event->range.name, 0, state->open.count, start});
        map_put(&state->row_of_name, event->range.name, range.row + 1);
    }
    array_for_each (outer, &state->open)
        range.is_nested_in_itself |= outer->row == range.row;
    state->table.ranges.items[range.row].count++;
    usage_add(&state->table.ranges.items[range.row].usage, &start);
    array_push(&state->open, range);
}

static void end_range_at(struct measurement *state, size_t index)
{
    struct open_range *range = &state->open.items[index];
    struct usage *usage = &state->table.ranges.items[range->row].usage;

    if (!range->is_nested_in_itself)
        usage->microseconds = figure_sum(
            usage->microseconds, larger((int64_t)(state->model->time - range->start_time), 0));
    array_remove(&state->open, index);
}

static void end_all_ranges(struct measurement *state)
{
    while (state->open.count)
        end_range_at(state, state->open.count - 1);
}

static void follow_ranges(struct measurement *state, const struct vrt_record *event)
{
    if (event->kind == VRT_RANGE_BEGIN)
        begin_range(state, event);
    else if (event->kind == VRT_GAP)
        end_all_ranges(state); /* The checkpoint after it restates those that are still open. */
    for (size_t i = state->open.count; event->kind == VRT_RANGE_END && i-- > 0;) {
        if (state->open.items[i].id == event->range.id) {
            end_range_at(state, i);
            return;
        }
    }
}

static struct phase_row *phase_row_of(struct measurement *state, enum token_phase phase)
{
    struct step_table *table = &state->table;
    const size_t row = table->rows.count - 1;

    for (size_t i = table->phases.count; i-- > 0 && table->phases.items[i].row == row;) {
        if (table->phases.items[i].phase == phase)
            return &table->phases.items[i];
    }
    array_push(&table->phases, (struct phase_row){row, phase, 0, usage_at_start(state->device)});
    return array_last(&table->phases);
}

/* Called before the event. Returns the next one at which a stint begins or ends. */
static uint64_t follow_stints(struct measurement *state, uint64_t event_number)
{
    const stint_list *stints = &state->steps->stints;
    const struct step_row *row = array_last(&state->table.rows);

    while (state->stints_ended < stints->count &&
           stints->items[state->stints_ended].span.end_event <= event_number)
        state->stints_ended++;
    state->phase = NULL;
    if (state->stints_ended == stints->count)
        return NEVER;

    const struct stint *stint = &stints->items[state->stints_ended];
    if (event_number < stint->span.first_event)
        return stint->span.first_event;
    if (row->is_between || row->is_cut)
        return stint->span.end_event;

    const bool is_whole =
        event_number == stint->span.first_event && stint->span.end_event <= state->next_boundary;
    const uint64_t start =
        stint->span.start_time > row->start_time ? stint->span.start_time : row->start_time;
    const uint64_t end =
        stint->span.end_time < state->last_end_time ? stint->span.end_time : state->last_end_time;
    state->phase = phase_row_of(state, stint->phase);
    state->phase->passes = figure_sum(state->phase->passes, is_whole ? stint->passes : UNKNOWN);
    state->phase->usage.microseconds =
        figure_sum(state->phase->usage.microseconds, larger((int64_t)(end - start), 0));
    return stint->span.end_event;
}

static uint64_t cross_boundaries(void *measurement, struct pass *pass)
{
    struct measurement *state = measurement;

    while (pass_next_number(pass) >= state->next_boundary)
        cross_boundary(state, pass_next_number(pass));

    const uint64_t next_stint = follow_stints(state, pass_next_number(pass));
    return next_stint < state->next_boundary ? next_stint : state->next_boundary;
}

/* Some pools tell of their growth only after the block, or have no blocks to show. */
static bool shows_growth(const struct vrt_record *event)
{
    return event->kind == VRT_POOL_TOTALS || event->kind == VRT_SEGMENT_ADD ||
           event->kind == VRT_DRIVER_ALLOC;
}

static void measure_event(void *measurement, struct pass *pass)
{
    struct measurement *state = measurement;
    const struct device *device = state->device;
    const struct vrt_record *event = pass->event;
    const bool is_here = pass->device == device, restated = pass->is_restated;
    const struct block *block = is_here && !restated ? state->model->allocated : NULL;

    /* Launches are frequent, and change no bytes. */
    if (event->kind == VRT_LAUNCHES && !state->open.count && !state->phase) {
        struct usage *usage = &array_last(&state->table.rows)->usage;

        usage->launches = figure_sum(usage->launches, (int64_t)event->launches.count);
        return;
    }

    const struct usage now = usage_at_start(device);
    const int64_t allocated_before = state->allocated, live_before = state->live;
    struct usage change = now;

    state->allocated = now.pooled.peak;
    state->live = now.whole.peak;
    if (restated)
        change.pooled = change.whole = (struct extremes){INT64_MAX, UNKNOWN, UNKNOWN, 0};
    change.pooled.floor = block ? allocated_before : INT64_MAX;
    change.whole.floor = block ? live_before : INT64_MAX;
    if (block) {
        change.pooled.allocations = block->pool || !device_has_pool(device);
        change.whole.allocations = 1;
    } else if (is_here && event_is_oom(event)) {
        change.ooms = 1;
    } else if (event->kind == VRT_LAUNCHES) {
        change.launches = (int64_t)event->launches.count;
    } else if (!is_here || restated || !shows_growth(event)) {
        follow_ranges(state, event);
        return;
    }
    usage_add(&array_last(&state->table.rows)->usage, &change);
    if (state->phase)
        usage_add(&state->phase->usage, &change);
    array_for_each (range, &state->open) {
        if (!range->is_nested_in_itself)
            usage_add(&state->table.ranges.items[range->row].usage, &change);
    }
}

static void forget_what_is_unknown(struct usage *usage, unsigned lacks)
{
    if (lacks & TRACE_LACKS_TIMES)
        usage->microseconds = UNKNOWN;
    if (lacks & TRACE_LACKS_DRIVER)
        usage->launches = UNKNOWN;
    if (lacks & TRACE_LACKS_RESERVED)
        usage->pooled.held = usage->whole.held = UNKNOWN;
}

static void finish(void *measurement, struct pass *pass)
{
    struct measurement *state = measurement;

    close_row(&state->table, state->model->time);
    end_all_ranges(state);
    array_for_each (row, &state->table.rows)
        forget_what_is_unknown(&row->usage, pass->trace->lacks);
    array_for_each (phase, &state->table.phases)
        forget_what_is_unknown(&phase->usage, pass->trace->lacks);
    array_for_each (range, &state->table.ranges)
        forget_what_is_unknown(&range->usage, pass->trace->lacks);
    *state->result = state->table;
    array_free(&state->open);
    map_free(&state->row_of_name);
    free(state);
}

void step_table_join(struct step_table *table, struct pass *pass, const struct steps *steps,
                     const struct device_summary *device)
{
    struct measurement *state = memory_zeroed(1, sizeof *state);

    *state = (struct measurement){{device->id, .is_mixed = device->is_mixed},
                                  table,
                                  steps,
                                  pass->model,
                                  .device = pass_device(pass, device->id)};
    cross_boundary(state, 0);
    pass_add(pass, (struct observer){state, state->device, cross_boundaries, measure_event,
                                     .finish = finish});
}

size_t step_table_phases(const struct step_table *table, const struct step_row *row,
                         const struct phase_row **first)
{
    const size_t index = (size_t)(row - table->rows.items);
    size_t low = 0, count = 0;

    for (size_t high = table->phases.count; low < high;) {
        const size_t middle = low + (high - low) / 2;

        if (table->phases.items[middle].row < index)
            low = middle + 1;
        else
            high = middle;
    }
    while (low + count < table->phases.count && table->phases.items[low + count].row == index)
        count++;
    *first = count ? &table->phases.items[low] : NULL;
    return count;
}

const char *phase_name(enum token_phase phase)
{
    return phase == PHASE_PREFILL ? RANGE_PREFILL : RANGE_DECODING;
}

void step_table_free(struct step_table *table)
{
    array_free(&table->phases);
    array_free(&table->rows);
    array_free(&table->ranges);
}
