#include "render/json/parts.h"
#include "render/timeline.h"

static void json_piece(struct json *json, struct sites *sites, struct piece piece)
{
    json_begin_object(json, NULL);
    json_address(json, "address", piece.address);
    json_integer(json, "bytes", piece.size);
    if (piece.holding) {
        const struct holding *holding = piece.holding;
        const struct labels labels = holding_labels(sites, holding);

        json_string(json, "state", holding->term == TERM_PENDING ? "pending" : "live");
        json_integer(json, "requested_bytes", holding->block->requested);
        json_integer(json, "strands_bytes", holding->strands);
        json_string(json, "category", category_key(holding->category));
        json_label_fields(json, &labels);
        json_site(json, "site", sites, holding->stack);
    } else {
        json_string(json, "state", "idle");
    }
    json_end_object(json);
}

void json_map(struct json *json, const char *key, struct results *results,
              const struct moment *moment)
{
    json_begin_object(json, key);
    json_seconds(json, "seconds", results_time(results, moment->at.time));
    json_ledger(json, "ledger", &moment->ledger);
    json_begin_array(json, "segments");
    array_for_each (segment, &moment->layout.segments) {
        json_begin_object(json, NULL);
        json_address(json, "address", segment->spans->address);
        json_integer(json, "bytes", segment->size);
        json_figure(json, "stream", (int64_t)segment->spans->stream);
        json_figure(json, "private_pool",
                    segment->spans->private_pool ? (int64_t)segment->spans->private_pool : UNKNOWN);
        json_bool(json, "expandable", segment->spans->flags & VRT_SEGMENT_EXPANDABLE);
        json_begin_array(json, "blocks");
        for (size_t i = 0; i < segment->piece_count; i++)
            json_piece(json, &results->sites, pieces_of(moment, segment)[i]);
        json_end_array(json);
        json_end_object(json);
    }
    json_end_array(json);
    json_begin_array(json, "loose_blocks");
    array_for_each (holding, &moment->holdings) {
        if (holding_is_loose(holding))
            json_piece(json, &results->sites,
                       (struct piece){holding->block->address, holding->block->size, holding});
    }
    json_end_array(json);
    json_end_object(json);
}
