#include "render/report.h"
#include "render/json/parts.h"

static void json_counters_fields(struct json *json, const struct counters *counters)
{
    json_figure(json, "allocations", counters->allocations);
    json_figure(json, "peak_requested_bytes", counters->peak_requested);
    json_figure(json, "peak_allocated_bytes", counters->peak_allocated);
    json_figure(json, "peak_reserved_bytes", counters->peak_reserved);
}

static void json_pools(struct json *json, const struct device_summary *device)
{
    json_begin_array(json, "pools");
    array_for_each (pool, &device->pools) {
        json_begin_object(json, NULL);
        json_string(json, "name", pool->name);
        json_counters_fields(json, &pool->counters);
        json_integer(json, "retries", pool->retries);
        json_bool(json, "layout_known", !pool->hides_segments);
        json_end_object(json);
    }
    json_end_array(json);
}

static void json_closed_pools(struct json *json, const struct device_summary *device,
                              struct sites *sites)
{
    json_begin_array(json, "closed_pools");
    array_for_each (pool, &device->closed_pools) {
        json_begin_object(json, NULL);
        json_string(json, "name", pool->name);
        json_figure(json, "bytes", pool->bytes);
        json_integer(json, "growths", pool->growths);
        json_site(json, "site", sites, pool->stack);
        json_end_object(json);
    }
    json_end_array(json);
}

static void json_moment(struct json *json, const char *key, struct results *results,
                        const struct moment *moment, enum grouping grouping)
{
    struct sites *sites = &results->sites;

    json_begin_object(json, key);
    json_seconds(json, "seconds", results_time(results, moment->at.time));
    json_site(json, "site", sites, moment->at.stack);
    json_ledger(json, "ledger", &moment->ledger);
    json_figure(json, "largest_free_block_bytes", moment->layout.largest_hole);
    json_categories(json, "categories", moment->categories);
    json_categories(json, "requested_by_category", moment->requested_by_category);
    json_holders(json, "allocated_by", moment, sites, TERM_ALLOCATED, grouping);
    json_holders(json, "stranded_by", moment, sites, TERM_STRANDED, grouping);
    json_holders(json, "pending_by", moment, sites, TERM_PENDING, grouping);
    json_holders(json, "direct_by", moment, sites, TERM_DIRECT, grouping);
    json_holders(json, "managed_by", moment, sites, TERM_MANAGED, grouping);
    json_end_object(json);
}

static void json_device(struct json *json, struct results *results,
                        const struct device_summary *device, const struct advice *advice,
                        enum grouping grouping)
{
    struct sites *sites = &results->sites;
    int64_t ooms = 0;

    array_for_each (oom, &results->log.ooms)
        ooms += oom->device == device->id ? oom->count : 0;
    json_begin_object(json, NULL);
    json_identity_fields(json, results, device->id);
    json_string(json, "name", device->name);
    json_string(json, "uuid", device->uuid);
    json_counters_fields(json, &device->counters);
    json_footprint_fields(json, results->has_history ? device->peak_footprint : UNKNOWN,
                          device->is_mixed);
    json_figure(json, "peak_direct_bytes", device->peak_direct);
    json_figure(json, "peak_managed_bytes", device->peak_managed);
    json_figure(json, "final_allocated_bytes", device->final_allocated);
    json_figure(json, "final_reserved_bytes", device->final_reserved);
    json_integer(json, "ooms", ooms);
    json_integer(json, "retries", device->retries);
    json_bool(json, "peak_in_gap", device->peak_in_gap);
    json_ledger(json, "ledger", &device->reserved_peak->ledger);
    json_categories(json, "categories", device->allocated_peak->categories);
    json_holders(json, "sites", device->allocated_peak, sites, TERM_ALLOCATED, BY_SITE);
    json_holders(json, "stranded_by", device->reserved_peak, sites, TERM_STRANDED, BY_SITE);
    json_serving(json, device->peak, sites);
    json_pools(json, device);
    json_closed_pools(json, device, sites);
    json_advice_fields(json, advice, sites);
    json_moment(json, "allocated_peak", results, device->allocated_peak, grouping);
    json_moment(json, "reserved_peak", results, device->reserved_peak, grouping);
    json_moment(json, "fullest", results, device->fullest, grouping);
    json_moment(json, "end", results, device->end, grouping);
    json_end_object(json);
}

void json_report_devices(struct json *json, struct results *results, const struct advice *advice,
                         enum grouping grouping)
{
    array_for_each (device, &results->devices)
        json_device(json, results, device, advice++, grouping);
}
