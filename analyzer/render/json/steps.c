#include "render/steps.h"
#include "render/json/parts.h"

static void json_usage_fields(struct json *json, const struct steps_view *view,
                              const struct usage *usage)
{
    json_identity_fields(json, view->results, view->table.device);
    json_seconds(json, "seconds", usage->microseconds);
    json_figure(json, "peak_allocated_bytes", usage->pooled.peak);
    json_figure(json, "peak_reserved_bytes", usage->pooled.held);
    json_figure(json, "floor_bytes", usage->pooled.floor);
    json_figure(json, "allocations", usage->pooled.allocations);
    json_figure(json, "peak_live_bytes", usage->whole.peak);
    json_figure(json, "peak_footprint_bytes", usage->whole.held);
    json_figure(json, "live_floor_bytes", usage->whole.floor);
    json_figure(json, "kernel_launches", usage->launches);
    json_figure(json, "ooms", usage->ooms);
}

static void json_phases(struct json *json, const struct steps_view *view,
                        const struct step_row *row)
{
    const struct phase_row *phases;
    const size_t count = step_table_phases(&view->table, row, &phases);

    json_begin_array(json, "phases");
    for (size_t i = 0; i < count; i++) {
        json_begin_object(json, NULL);
        json_string(json, "phase", phase_name(phases[i].phase));
        json_figure(json, "passes", phases[i].passes);
        json_usage_fields(json, view, &phases[i].usage);
        json_end_object(json);
    }
    json_end_array(json);
}

void json_step_rows(struct json *json, const struct steps_view *view, bool between)
{
    array_for_each (row, &view->table.rows) {
        if (row->is_between != between)
            continue;
        json_begin_object(json, NULL);
        json_integer(json, between ? "after_step" : "index", row->number);
        json_seconds(json, "start_seconds", results_time(view->results, row->start_time));
        json_usage_fields(json, view, &row->usage);
        if (!between)
            json_phases(json, view, row);
        json_end_object(json);
    }
}

void json_ranges(struct json *json, const struct steps_view *view)
{
    array_for_each (range, &view->table.ranges) {
        json_begin_object(json, NULL);
        json_string(json, "name", tables_string(view->results->sites.tables, range->name));
        json_integer(json, "count", range->count);
        json_usage_fields(json, view, &range->usage);
        json_end_object(json);
    }
}

void json_step_source_fields(struct json *json, const struct steps *steps)
{
    static const char *const keys[] = {
        [STEPS_NONE] = NULL,
        [STEPS_FROM_MARKS] = "marks",
        [STEPS_FROM_RANGES] = "ranges",
        [STEPS_FROM_UPDATES] = "updates",
        [STEPS_FROM_BACKWARD] = "backward",
        [STEPS_FROM_REQUESTS] = "requests",
        [STEPS_FROM_REPETITION] = "repetition",
    };

    json_string(json, "source", keys[steps->source]);
    json_integer(json, "step_count", (int64_t)steps->list.count);
    json_bool(json, "all_steps_counted", steps_are_counted(steps));
    json_integer(json, "passes_per_step", steps->passes_per_step);
    json_bool(json, "tentative", steps->list.count && steps->is_tentative);
}

void json_stepped_device(struct json *json, const struct steps_view *view)
{
    json_begin_object(json, NULL);
    json_identity_fields(json, view->results, view->table.device);
    json_step_source_fields(json, view->steps);
    json_end_object(json);
}
