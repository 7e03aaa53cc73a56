#include "render/leaks.h"
#include "advice/advice.h"
#include "render/json/parts.h"
#include "render/steps.h"

void json_leak_fields(struct json *json, struct sites *sites, const struct leak *leak)
{
    struct advice advice = advice_for_leak(sites, leak);
    const struct labels labels = labels_of(sites, &leak->origin);

    json_site_fields(json, sites, leak->stack);
    json_string(json, "kind", advice.findings.items->kind);
    json_integer(json, "bytes_per_step", leak->bytes_per_step);
    json_label_fields(json, &labels);
    json_keepers(json, "kept_by", sites, &leak->kept_by);
    json_begin_object(json, "evidence");
    json_string(json, "text", advice.findings.items->text);
    json_integer(json, "first_step", leak->first_step);
    json_integer(json, "last_step", leak->last_step);
    json_integer(json, "first_bytes", leak->first_bytes);
    json_integer(json, "last_bytes", leak->last_bytes);
    json_figure(json, "first_blocks", leak->first_blocks);
    json_figure(json, "last_blocks", leak->last_blocks);
    json_figure(json, "interval_steps", leak->interval);
    json_integer(json, "mass_frees", leak->mass_frees);
    json_bool(json, "after_last_step", leak->is_afterwards);
    json_bool(json, "estimated", leak->is_estimated);
    json_end_object(json);
    json_string(json, "remedy", advice.fixes.items->reason);
    advice_free(&advice);
}

static void json_creep(struct json *json, const char *key, const struct creep *creep)
{
    if (!creep->is_found) {
        json_null(json, key);
        return;
    }

    struct advice advice = advice_for_creep(creep);
    json_begin_object(json, key);
    json_integer(json, "first_step", creep->first_step);
    json_integer(json, "last_step", creep->last_step);
    json_integer(json, "first_reserved_bytes", creep->first_reserved);
    json_integer(json, "last_reserved_bytes", creep->last_reserved);
    json_integer(json, "first_allocated_bytes", creep->first_allocated);
    json_integer(json, "last_allocated_bytes", creep->last_allocated);
    json_string(json, "text", advice.findings.items->text);
    json_string(json, "remedy", advice.fixes.items->reason);
    advice_free(&advice);
    json_end_object(json);
}

void json_growth_fields(struct json *json, const struct leaks_view *view)
{
    json_identity_fields(json, view->results, view->leaks.device);
    json_step_source_fields(json, view->steps);
    json_bool(json, "enough_steps", view->leaks.has_enough_steps);
    json_bool(json, "gap_may_hide_leak", view->leaks.gap_may_hide_leak);
    json_figure(json, "steps_until_oom", view->leaks.steps_until_oom);
    json_creep(json, "creeping_fragmentation", &view->leaks.creep);
    json_begin_array(json, "filling");
    array_for_each (leak, &view->leaks.filling) {
        json_begin_object(json, NULL);
        json_site_fields(json, &view->results->sites, leak->stack);
        json_integer(json, "bytes_per_step", leak->bytes_per_step);
        json_integer(json, "final_bytes", leak->final_bytes);
        json_keepers(json, "kept_by", &view->results->sites, &leak->kept_by);
        json_end_object(json);
    }
    json_end_array(json);

    share_list now = shares_now(view->results, view->leaks.device);
    json_keepers(json, "kept_by", &view->results->sites, &now);
    array_free(&now);
}

void json_leak(struct json *json, const struct leaks_view *view, const struct leak *leak)
{
    struct results *results = view->results;

    json_begin_object(json, NULL);
    json_leak_fields(json, &results->sites, leak);
    json_identity_fields(json, results, view->leaks.device);
    json_figure(json, "steps_until_oom", view->leaks.steps_until_oom);
    json_frames(json, "frames", results->sites.tables, leak->stack);
    json_end_object(json);
}
