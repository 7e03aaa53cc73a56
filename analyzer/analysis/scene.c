#include "analysis/scene.h"

static enum term term_of(const struct moment *moment, const struct block *block)
{
    if (block->pool)
        return moment_has_pending(moment, block) ? TERM_PENDING : TERM_ALLOCATED;
    if (block->memory == VRT_MEMORY_MANAGED)
        return TERM_MANAGED;
    return block->memory == VRT_MEMORY_IMPORTED ? TERM_NONE : TERM_DIRECT;
}

bool scene_counts_as(const struct scene *scene, const struct claim *claim, enum term term)
{
    if (term == TERM_STRANDED)
        return claim->strands > 0;
    return claim->term == (term == TERM_ALLOCATED && !scene->has_pool ? TERM_DIRECT : term);
}

int64_t scene_allocated(const struct scene *scene)
{
    const struct ledger *ledger = &scene->moment.ledger;

    return scene->has_pool ? ledger->allocated : known_or(ledger->direct, 0);
}

static void claim_blocks(struct scene *scene, struct habits *habits, bool failed)
{
    const struct moment *moment = &scene->moment;

    array_for_each (block, &moment->blocks) {
        struct claim claim = {
            .block = block,
            .stack = block->stack,
            .term = term_of(moment, block),
            .category = category_of(habits, block, failed && block->phase == moment->at.phase),
        };

        if (scene_counts_as(scene, &claim, TERM_ALLOCATED)) {
            scene->categories[claim.category] += block->size;
            scene->requested_by_category[claim.category] += block->requested;
        }
        array_push(&scene->claims, claim);
    }
}

static void blame(struct scene *scene, const struct piece *piece, int64_t bytes)
{
    scene->claims.items[piece->block - scene->moment.blocks.items].strands += bytes;
}

/* The part of a hole that shares a span with a block is stranded by the blocks beside it, in equal
 * parts. Returns how much that is. `*span` moves on to the hole's last span. */
static int64_t blame_neighbours(struct scene *scene, const struct piece *hole,
                                const struct span **span)
{
    uint64_t end = hole->address + (uint64_t)hole->size;
    int64_t total = 0;

    for (;; ++*span) {
        uint64_t span_end = (*span)->address + (uint64_t)(*span)->size;
        bool has_left = hole->address > (*span)->address;
        bool has_right = end < span_end;

        if (span_end <= hole->address)
            continue;

        int64_t bytes =
            (int64_t)((has_right ? end : span_end) - (has_left ? hole->address : (*span)->address));
        int64_t left_part = has_left ? bytes / (1 + has_right) : 0;
        if (has_left)
            blame(scene, hole - 1, left_part);
        if (has_right)
            blame(scene, hole + 1, bytes - left_part);
        total += has_left || has_right ? bytes : 0;
        if (end <= span_end)
            return total;
    }
}

static void blame_segment(struct scene *scene, const struct segment *segment)
{
    const struct piece *pieces = scene->layout.pieces.items + segment->first_piece;
    const struct span *span = segment->spans;
    int64_t stranded = 0;

    if (span->kept) {
        array_push(&scene->claims,
                   (struct claim){NULL, span->stack, TERM_NONE, CATEGORY_OTHER, segment->idle});
        scene->stranded_segments += segment->idle > 0;
        return;
    }
    for (size_t i = 0; i < segment->piece_count; i++)
        stranded += pieces[i].block ? 0 : blame_neighbours(scene, &pieces[i], &span);
    scene->stranded_segments += stranded > 0;
}

/* Without a failed request, idle bytes are judged against the latest allocation. */
static struct placement latest_placement(const struct moment *moment)
{
    struct placement placement = {0};
    uint64_t latest = 0;

    array_for_each (block, &moment->blocks) {
        if (block->pool && block->born > latest) {
            latest = block->born;
            placement = (struct placement){.pool = block->pool, .stream = block->stream};
        }
    }
    return placement;
}

static enum idle_kind idle_kind_of(const struct span *span, const struct placement *wanted)
{
    if (span->private_pool != wanted->private_pool && (span->kept || wanted->private_pool))
        return IDLE_PRIVATE_POOL;
    return span->pool == wanted->pool && span->stream != wanted->stream ? IDLE_OTHER_STREAM
                                                                        : IDLE_SPLIT;
}

bool span_serves(const struct span *span, const struct placement *wanted)
{
    return idle_kind_of(span, wanted) == IDLE_SPLIT && span->pool == wanted->pool &&
           wanted->is_small == !!(span->flags & VRT_SEGMENT_SMALL);
}

static void count_idle(struct scene *scene, int64_t *most, enum idle_kind kind, int64_t bytes,
                       uint32_t stack)
{
    scene->idle[kind] += bytes;
    if (bytes > most[kind]) {
        most[kind] = bytes;
        scene->idle_stacks[kind] = stack;
    }
}

static void sort_idle_bytes(struct scene *scene, const struct placement *wanted)
{
    int64_t most[IDLE_KINDS] = {0};

    array_for_each (segment, &scene->layout.segments) {
        const struct span *span = segment->spans;
        enum idle_kind kind = idle_kind_of(span, wanted);
        bool usable = span_serves(span, wanted);

        count_idle(scene, most, kind, segment->idle, span->stack);
        for (size_t i = 0; usable && i < segment->piece_count; i++) {
            const struct piece *piece = &scene->layout.pieces.items[segment->first_piece + i];

            if (!piece->block)
                scene->largest_usable_hole = larger(scene->largest_usable_hole, piece->size);
        }
    }
    array_for_each (claim, &scene->claims) {
        if (claim->term == TERM_PENDING)
            count_idle(scene, most, IDLE_PENDING, claim->block->size, claim->stack);
    }
    if (!is_known(scene->layout.largest_hole))
        scene->largest_usable_hole = UNKNOWN;
}

struct scene *scene_create(const struct bookmark *bookmark, struct habits *habits,
                           const struct placement *failed)
{
    struct scene *scene = memory_zeroed(1, sizeof *scene);

    scene->moment = moment_at(bookmark);
    scene->layout = layout_of(&scene->moment);
    scene->has_pool = device_has_pool(bookmark->device);
    claim_blocks(scene, habits, failed != NULL);
    array_for_each (segment, &scene->layout.segments)
        blame_segment(scene, segment);

    struct placement wanted = failed ? *failed : latest_placement(&scene->moment);
    sort_idle_bytes(scene, &wanted);
    return scene;
}

void scene_destroy(struct scene *scene)
{
    if (!scene)
        return;
    array_free(&scene->claims);
    layout_free(&scene->layout);
    moment_free(&scene->moment);
    free(scene);
}

void scene_forget_use(struct scene *scene)
{
    if (!scene->has_pool)
        return;
    ledger_forget_use(&scene->moment.ledger);
    /* Its segments would each read as one hole. */
    layout_free(&scene->layout);
    scene->layout = (struct layout){.largest_hole = UNKNOWN};
}
