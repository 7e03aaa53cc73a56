#include "render/exit_check.h"
#include "advice/exit_words.h"
#include "render/json/parts.h"

static void json_path(struct json *json, const struct tables *tables, const struct remnant *path)
{
    json_begin_object(json, NULL);
    json_integer(json, "bytes", path->bytes);
    json_integer(json, "blocks", path->blocks);
    json_frames(json, "frames", tables, path->stack);
    json_end_object(json);
}

static void json_remnants(struct json *json, struct results *results, const unfreed_list *list)
{
    const struct tables *tables = results->sites.tables;

    array_for_each (unfreed, list) {
        const struct remnant *total = &unfreed->total;
        const struct labels labels =
            holding_labels(&results->sites, &(struct holding){&total->example, total->stack,
                                                              .category = total->category});

        json_begin_object(json, NULL);
        json_site_fields(json, &results->sites, total->stack);
        json_identity_fields(json, results, total->device);
        json_string(json, "memory", memory_name(total->memory));
        json_integer(json, "bytes", total->bytes);
        json_integer(json, "requested_bytes", total->requested);
        json_integer(json, "blocks", total->blocks);
        json_string(json, "category", category_key(total->category));
        json_label_fields(json, &labels);
        if (*total->owner.text)
            json_string(json, "owner", total->owner.text);
        json_frames(json, "frames", tables, total->stack);
        json_begin_array(json, "paths");
        array_for_each (path, &unfreed->paths)
            json_path(json, tables, path);
        json_end_array(json);
        json_end_object(json);
    }
}

void json_unfreed(struct json *json, const struct exit_check *check)
{
    json_remnants(json, check->results, &check->unfreed);
}

void json_kept_apart(struct json *json, const struct exit_check *check)
{
    json_remnants(json, check->results, &check->kept_apart);
}

void json_caches(struct json *json, const struct exit_check *check)
{
    array_for_each (cache, &check->caches) {
        json_begin_object(json, NULL);
        json_identity_fields(json, check->results, cache->device);
        json_string(json, "name", cache->name);
        json_integer(json, "bytes", cache->bytes);
        json_end_object(json);
    }
}

static void json_earlier_call(struct json *json, const char *key, struct sites *sites,
                              uint64_t stack)
{
    if (!stack) {
        json_null(json, key);
        return;
    }
    json_begin_object(json, key);
    json_site_fields(json, sites, (uint32_t)stack);
    json_frames(json, "frames", sites->tables, (uint32_t)stack);
    json_end_object(json);
}

void json_bad_frees(struct json *json, const struct exit_check *check)
{
    struct sites *sites = &check->results->sites;

    array_for_each (bad, &check->bad_frees) {
        const bool has_block = bad->kind != VRT_BAD_FREE_UNKNOWN_ADDRESS;
        char *text = bad_free_text(bad);

        json_begin_object(json, NULL);
        json_site_fields(json, sites, (uint32_t)bad->stack);
        json_identity_fields(json, check->results, bad_free_device(bad));
        json_string(json, "kind", bad_free_name(bad->kind));
        json_integer(json, "count", (int64_t)bad->count);
        json_string(json, "memory", has_block ? memory_name(bad->memory) : NULL);
        json_figure(json, "bytes", has_block ? (int64_t)bad->size : UNKNOWN);
        json_figure(json, "offset_bytes", has_block ? (int64_t)bad->offset : UNKNOWN);
        json_string(json, "text", text);
        json_frames(json, "frames", sites->tables, (uint32_t)bad->stack);
        json_earlier_call(json, "allocated_at", sites, bad->alloc_stack);
        json_earlier_call(json, "first_freed_at", sites, bad->free_stack);
        json_end_object(json);
        free(text);
    }
}

void json_exit_totals(struct json *json, const char *key, struct exit_totals totals)
{
    json_begin_object(json, key);
    json_integer(json, "bytes", totals.bytes);
    json_integer(json, "blocks", totals.blocks);
    json_integer(json, "bad_frees", totals.bad_frees);
    json_end_object(json);
}
