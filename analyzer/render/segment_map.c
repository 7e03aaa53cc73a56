#include <inttypes.h>

#include "render/json_parts.h"
#include "render/table.h"
#include "render/timeline.h"

enum { MAP_CELLS = 40, NARROW_MAP_CELLS = 20 };

static const struct piece *pieces_of(const struct scene *scene, const struct segment *segment)
{
    return scene->layout.pieces.items + segment->first_piece;
}

static const struct claim *claim_of(const struct scene *scene, const struct block *block)
{
    return &scene->claims.items[block - scene->moment.blocks.items];
}

/* A cell with any block in it is never drawn empty, since a tiny block can be the culprit. */
static struct bar draw(const struct scene *scene, const struct segment *segment, int cells)
{
    const struct piece *piece = pieces_of(scene, segment);
    const struct piece *last = piece + segment->piece_count - 1;
    struct bar bar = {""};
    char *out = bar.text;

    for (int cell = 0; cell < cells; cell++) {
        uint64_t end = segment->spans->address + (uint64_t)(segment->size * (cell + 1) / cells);
        bool live = false;
        bool pending = false;
        bool idle = false;

        for (;; piece++) {
            idle |= !piece->block;
            if (piece->block)
                *(moment_has_pending(&scene->moment, piece->block) ? &pending : &live) = true;
            if (piece == last || piece[1].address >= end)
                break;
        }
        piece += piece != last && piece[1].address == end;
        out = stpcpy(out, live ? (idle ? "▌" : "█") : pending ? "▒" : "·");
    }
    return bar;
}

/* The block that strands the most, or else the largest. */
static const struct claim *main_claim(const struct scene *scene, const struct segment *segment)
{
    const struct claim *best = NULL;

    for (size_t i = 0; i < segment->piece_count; i++) {
        const struct block *block = pieces_of(scene, segment)[i].block;
        const struct claim *claim = block ? claim_of(scene, block) : NULL;

        if (claim && (!best || claim->strands > best->strands ||
                      (claim->strands == best->strands && block->size > best->block->size)))
            best = claim;
    }
    return best;
}

static void add_segment(struct table *table, const struct scene *scene, struct sites *sites,
                        const struct segment *segment, int cells)
{
    const struct claim *claim = main_claim(scene, segment);
    const struct span *span = segment->spans;

    table_cell(table, "%" PRIx64, span->address);
    table_cell(table, "%s", SIZE_TEXT(segment->size));
    table_cell(table, "%s", SIZE_TEXT(segment->idle));
    table_cell(table, "%s", draw(scene, segment, cells).text);
    if (span->private_pool)
        table_cell(table, "pool %" PRIu64, span->private_pool);
    else if (span->stream)
        table_cell(table, "stream %" PRIu64, span->stream);
    else
        table_cell(table, "%s", "");
    if (claim)
        table_cell(table, "%s from %s", SIZE_TEXT(claim->block->size),
                   SITE_TEXT(sites, claim->stack));
    else
        table_cell(table, "%s", "");
}

/* Direct allocations, and the blocks of a pool that hides its segments. */
static bool is_outside_segments(const struct block *block)
{
    return !block->span;
}

static void print_loose_blocks(const struct terminal *terminal, const struct scene *scene,
                               struct sites *sites)
{
    struct table table = {.columns = "lrs"};

    array_for_each (block, &scene->moment.blocks) {
        if (!is_outside_segments(block))
            continue;
        table_cell(&table, "%" PRIx64, block->address);
        table_cell(&table, "%s", SIZE_TEXT(block->size));
        table_cell(&table, "%s", SITE_TEXT(sites, block->stack));
    }
    if (table.cells.count) {
        terminal_blank_line(terminal);
        terminal_line(terminal, STYLE_BOLD, "Blocks outside any segment");
        table_print(&table, terminal);
    }
}

void print_map(const struct terminal *terminal, const struct scene *scene, struct sites *sites)
{
    int cells = terminal->is_bounded && terminal->width < 120 ? NARROW_MAP_CELLS : MAP_CELLS;
    struct table table = {.columns = "lrrbls"};

    if (scene->layout.segments.count) {
        terminal_blank_line(terminal);
        terminal_line(terminal, STYLE_BOLD, "Segments: █ live, ▌ partly live, ▒ pending, · idle");
        table_heading(&table, (const char *const[]){"address", "size", "idle", "", "", "held by"});
        array_for_each (segment, &scene->layout.segments)
            add_segment(&table, scene, sites, segment, cells);
        table_print(&table, terminal);
    }
    print_loose_blocks(terminal, scene, sites);
}

static void json_piece(struct json *json, const struct scene *scene, struct sites *sites,
                       struct piece piece)
{
    json_begin_object(json, NULL);
    json_address(json, "address", piece.address);
    json_integer(json, "bytes", piece.size);
    if (piece.block) {
        const struct claim *claim = claim_of(scene, piece.block);

        json_string(json, "state", claim->term == TERM_PENDING ? "pending" : "live");
        json_integer(json, "requested_bytes", piece.block->requested);
        json_integer(json, "strands_bytes", claim->strands);
        json_string(json, "category", category_key(claim->category));
        json_site(json, "site", sites, claim->stack);
    } else {
        json_string(json, "state", "idle");
    }
    json_end_object(json);
}

void json_map(struct json *json, const char *key, struct survey *survey, const struct scene *scene)
{
    json_begin_object(json, key);
    json_seconds(json, "seconds", survey_time(survey, scene->moment.at.time));
    json_ledger(json, "ledger", &scene->moment.ledger);
    json_begin_array(json, "segments");
    array_for_each (segment, &scene->layout.segments) {
        json_begin_object(json, NULL);
        json_address(json, "address", segment->spans->address);
        json_integer(json, "bytes", segment->size);
        json_figure(json, "stream", (int64_t)segment->spans->stream);
        json_figure(json, "private_pool",
                    segment->spans->private_pool ? (int64_t)segment->spans->private_pool : UNKNOWN);
        json_bool(json, "expandable", segment->spans->flags & VRT_SEGMENT_EXPANDABLE);
        json_begin_array(json, "blocks");
        for (size_t i = 0; i < segment->piece_count; i++)
            json_piece(json, scene, &survey->sites, pieces_of(scene, segment)[i]);
        json_end_array(json);
        json_end_object(json);
    }
    json_end_array(json);
    json_begin_array(json, "loose_blocks");
    array_for_each (block, &scene->moment.blocks) {
        if (is_outside_segments(block))
            json_piece(json, scene, &survey->sites,
                       (struct piece){block->address, block->size, block});
    }
    json_end_array(json);
    json_end_object(json);
}
