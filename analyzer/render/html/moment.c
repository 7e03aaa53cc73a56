#include "render/html/moment.h"

#include "analysis/flame.h"
#include "analysis/outline.h"
#include "render/html/document.h"
#include "render/json/parts.h"

/* A table's row costs more than a block on the map. */
#define DETAIL_PER_SITE 8

/* A snapshot does not say when the blocks from before its history were made. */
static int64_t age_of(const struct results *results, const struct moment *moment,
                      const struct block *block)
{
    if (block->restated && !is_known(moment->ledger.direct))
        return UNKNOWN;
    return figure_less(results_time(results, moment->at.time), results_time(results, block->time));
}

#define LABEL_COLUMNS "category module operator tensor"
#define LABEL_COLUMN_COUNT 4
#define BLOCK_COLUMNS "term stack requested strands age step freed"
#define BLOCK_COLUMN_COUNT (7 + LABEL_COLUMN_COUNT)

static void write_labels(struct moment_writer *writer, const struct holding *holding)
{
    struct sites *sites = &writer->results->sites;
    const struct labels labels = holding_labels(sites, holding);
    struct site_text module = labels_module(sites, &labels);

    if (labels.module_path)
        site_text_add(&module, " ", "(%s)", labels.module_class);
    json_string(writer->json, NULL, category_key(holding->category));
    json_text_if_any(writer->json, NULL, module.text);
    json_text_if_any(writer->json, NULL, labels.operation.text);
    json_text_if_any(writer->json, NULL, labels_tensor(&labels).text);
}

static void write_block(struct moment_writer *writer, const struct moment *moment,
                        const struct holding *holding)
{
    static const char *const terms[] = {
        [TERM_ALLOCATED] = "allocated", [TERM_PENDING] = "pending_free", [TERM_DIRECT] = "direct",
        [TERM_MANAGED] = "managed",     [TERM_NONE] = "imported",
    };
    const struct block *block = holding->block;
    struct json *json = writer->json;

    json_string(
        json, NULL,
        terms[moment_counts_as(moment, holding, TERM_ALLOCATED) ? TERM_ALLOCATED : holding->term]);
    json_integer(json, NULL, names_stack(&writer->names, holding->stack));
    json_integer(json, NULL, block->requested);
    json_integer(json, NULL, holding->strands);
    json_figure(json, NULL, age_of(writer->results, moment, block));
    json_figure(json, NULL,
                block->restated ? UNKNOWN : steps_number_at(writer->steps, block->born));
    json_bool(json, NULL, block->freed != NEVER);
    write_labels(writer, holding);
}

static void write_parts(struct moment_writer *writer, const struct moment *moment,
                        const struct outline *outline)
{
    struct json *json = writer->json;

    json_begin_rows(json, "parts",
                    "address size pieces blocks stranded releasable " BLOCK_COLUMNS
                    " " LABEL_COLUMNS);
    array_for_each (part, &outline->parts) {
        json_address(json, NULL, part->address);
        json_integer(json, NULL, part->size);
        json_integer(json, NULL, part->pieces);
        json_integer(json, NULL, part->blocks);
        json_integer(json, NULL, part->stranded);
        json_integer(json, NULL, part->releasable);
        if (part->holding)
            write_block(writer, moment, part->holding);
        for (int column = 0; !part->holding && column < BLOCK_COLUMN_COUNT; column++)
            json_null(json, NULL);
    }
    json_end_rows(json);
}

static void write_map(struct moment_writer *writer, const struct moment *moment,
                      const struct oom *oom)
{
    static const char *const kinds[] = {
        [STRIP_SEGMENT] = "segment",
        [STRIP_SMALL_SEGMENTS] = "small_segments",
        [STRIP_OUTSIDE_SEGMENTS] = "outside",
    };
    struct outline outline = moment_outline(moment, writer->detail);
    struct json *json = writer->json;

    json_begin_rows(json, "strips", "kind size idle first count stream private_pool serves");
    array_for_each (strip, &outline.strips) {
        const struct span *span = strip->span;

        json_string(json, NULL, kinds[strip->kind]);
        json_integer(json, NULL, strip->size);
        json_integer(json, NULL, strip->idle);
        json_integer(json, NULL, (int64_t)strip->first_part);
        json_integer(json, NULL, (int64_t)strip->part_count);
        json_figure(json, NULL, span ? (int64_t)span->stream : UNKNOWN);
        json_figure(json, NULL, span ? (int64_t)span->private_pool : UNKNOWN);
        json_bool(json, NULL, span && oom && span_serves(span, &oom->placement));
    }
    json_end_rows(json);
    write_parts(writer, moment, &outline);
    outline_free(&outline);
}

struct site_row {
    int64_t site, stack, blocks;
    const struct holding *example;
    int64_t bytes[TERM_NONE];
};

typedef ARRAY(struct site_row) site_row_list;

/* Adds the term's largest holders, and returns how many others there are. */
static size_t add_holders(struct moment_writer *writer, site_row_list *rows,
                          const holder_list *holders, enum term term, enum grouping grouping)
{
    size_t most = writer->detail / DETAIL_PER_SITE;

    for (size_t i = 0; i < holders->count && i < most; i++) {
        const struct holder *holder = &holders->items[i];
        int64_t site = names_site(&writer->names, holder->stack, grouping);
        size_t row = 0;

        while (row < rows->count && rows->items[row].site != site)
            row++;
        if (row == rows->count)
            array_push(rows, (struct site_row){site, names_stack(&writer->names, holder->stack),
                                               .example = holder->example});
        rows->items[row].bytes[term] += holder->bytes;
        rows->items[row].blocks += term == TERM_STRANDED ? 0 : holder->blocks;
    }
    return holders->count > most ? holders->count - most : 0;
}

static void write_holders(struct moment_writer *writer, const struct moment *moment,
                          enum grouping grouping)
{
    struct json *json = writer->json;
    site_row_list rows = {0};
    bool is_cut[TERM_NONE] = {false};
    bool is_whole = true;

    for (int term = 0; term < TERM_NONE; term++) {
        holder_list holders = {0};

        if (term != TERM_DIRECT || moment->has_pool)
            holders = holders_of(moment, &writer->results->sites, (enum term)term, grouping);
        is_cut[term] = add_holders(writer, &rows, &holders, (enum term)term, grouping) > 0;
        is_whole &= !is_cut[term];
        array_free(&holders);
    }
    json_begin_object(json, grouping_name(grouping));
    json_bool(json, "whole", is_whole);
    json_begin_rows(
        json, "rows",
        "site stack blocks allocated pending_free direct managed stranded " LABEL_COLUMNS);
    array_for_each (row, &rows) {
        json_integer(json, NULL, row->site);
        json_integer(json, NULL, row->stack);
        json_figure(json, NULL, is_whole || row->blocks ? row->blocks : UNKNOWN);
        for (int term = 0; term < TERM_NONE; term++)
            json_figure(json, NULL, row->bytes[term] || !is_cut[term] ? row->bytes[term] : UNKNOWN);
        write_labels(writer, row->example);
    }
    json_end_rows(json);
    json_end_object(json);
    array_free(&rows);
}

/* The page builds its tree from these. */
static void write_modules(struct moment_writer *writer, const struct moment *moment)
{
    struct sites *sites = &writer->results->sites;
    holder_list holders = holders_of(moment, sites, TERM_ALLOCATED, BY_MODULE_AND_CATEGORY);
    struct json *json = writer->json;

    json_begin_rows(json, "modules", "model path class_name category bytes blocks");
    for (size_t i = 0; i < holders.count && i < 4 * writer->detail; i++) {
        const struct holder *holder = &holders.items[i];
        const struct labels labels = holding_labels(sites, holder->example);

        if (!labels.module_path)
            continue;
        json_string(json, NULL, labels.model);
        json_string(json, NULL, labels.module_path);
        json_string(json, NULL, labels.module_class);
        json_string(json, NULL, category_key(holder->category));
        json_integer(json, NULL, holder->bytes);
        json_integer(json, NULL, holder->blocks);
    }
    json_end_rows(json);
    array_free(&holders);
}

/* A frame too narrow to draw is left out. Its bytes still count in its caller's. */
static void write_flame(struct moment_writer *writer, const struct moment *moment, bool folded)
{
    flame nodes = flame_of(moment, &writer->results->sites, folded);
    int64_t least = nodes.count > writer->detail ? nodes.items->bytes / (int64_t)writer->detail : 0;
    struct json *json = writer->json;

    json_begin_rows(json, folded ? "folded" : "full", "id parent frame bytes blocks category");
    array_for_each (node, &nodes) {
        enum category category = flame_main_category(node);

        if (node->bytes < least)
            continue;
        json_integer(json, NULL, node - nodes.items);
        json_integer(json, NULL, (int64_t)node->parent);
        json_figure(json, NULL, names_frame(&writer->names, node->frame));
        json_integer(json, NULL, node->bytes);
        json_integer(json, NULL, node->blocks);
        json_string(json, NULL, category < CATEGORIES ? category_key(category) : "mixed");
    }
    json_end_rows(json);
    array_free(&nodes);
}

void write_moment(struct moment_writer *writer, const char *kind, const struct moment *moment,
                  const struct oom *oom)
{
    const struct position *at = &moment->at;
    struct json *json = writer->json;

    json_begin_object(json, NULL);
    json_string(json, "kind", kind);
    json_integer(json, "position", (int64_t)at->event_number);
    json_figure(json, "time", results_time(writer->results, at->time));
    json_figure(json, "step", steps_number_at(writer->steps, at->event_number));
    json_integer(json, "stack", names_stack(&writer->names, oom ? oom->at.stack : at->stack));
    json_bool(json, "has_pool", moment->has_pool);
    json_ledger(json, "ledger", &moment->ledger);
    json_categories(json, "categories", moment->categories);
    json_integer(json, "segments", (int64_t)moment->layout.segments.count);
    write_map(writer, moment, oom);
    json_begin_object(json, "holders");
    write_holders(writer, moment, BY_SITE);
    write_holders(writer, moment, BY_MODEL);
    json_end_object(json);
    write_modules(writer, moment);
    json_begin_object(json, "flames");
    write_flame(writer, moment, true);
    write_flame(writer, moment, false);
    json_end_object(json);
    json_end_object(json);
}
