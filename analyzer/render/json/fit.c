#include "render/fit.h"
#include "process/fit/margin.h"
#include "render/json/parts.h"

static void json_trial(struct json *json, const struct trial *trial)
{
    json_begin_object(json, NULL);
    json_integer(json, "value", trial->value);
    json_bool(json, "fits", trial->fits);
    json_figure(json, "peak_allocated_bytes", trial->peak_allocated);
    json_figure(json, "peak_reserved_bytes", trial->peak_reserved);
    json_footprint_fields(json, trial->peak_footprint, trial->is_mixed);
    json_figure(json, "capacity_bytes", trial->capacity);
    json_integer(json, "step_count", trial->steps);
    json_figure(json, "oom_step", trial->oom_step);
    json_string(json, "cause", trial->cause);
    json_seconds(json, "seconds", trial->microseconds);
    json_end_object(json);
}

void json_fit_fields(struct json *json, const struct fit_result *result)
{
    static const char *const endings[] = {
        [FIT_FOUND] = "found",     [FIT_NOTHING_FITS] = "nothing_fits",
        [FIT_AT_MOST] = "at_most", [FIT_FLAT] = "flat",
        [FIT_CRASHED] = "crashed", [FIT_INTERRUPTED] = "interrupted",
    };
    const struct margin margin = margin_of(&result->trials);
    const bool needs_margin = result->simulated && is_known(result->largest);

    json_figure(json, "largest", result->largest);
    json_figure(json, "margin_bytes", needs_margin ? margin.bytes : UNKNOWN);
    json_figure(json, "advised", needs_margin ? margin.value : UNKNOWN);
    json_string(json, "ending", endings[result->ending]);
    json_integer(json, "steps", result->steps);
    json_bool(json, "simulated", result->simulated != NULL);
    json_begin_array(json, "trials");
    array_for_each (trial, &result->trials)
        json_trial(json, trial);
    json_end_array(json);
    json_strings(json, "notes", result->caveats.items, result->caveats.count);
}
