/* Undoes a history, last event first, to find the state that it started from.
 *
 * On the way it finds each block's size, since events give only the request. A block that is in
 * the final state has its size there. Any other is its rounded request, and in the large pool also
 * the remainder that was too small to split off. No other block fits in such a remainder, so it
 * shows as a gap of at most 1 MiB before the next block or the segment's end. */
#include <search.h>

#include "read/snapshot/history.h"
#include "util/figure.h"

/* A live segment or block, in a tree where spans that overlap compare equal. */
struct span {
    uint64_t start, end;
    struct snapshot_event event; /* What would add it to a state, less its place. */
    bool size_is_settled;
};

struct walk {
    const struct snapshot *snapshot;
    struct device_history *device;
    void *segments, *blocks;
    bool has_free_requests;
    struct rebuild_result result;
};

static int compare_spans(const void *left, const void *right)
{
    const struct span *first = left;
    const struct span *second = right;

    return (first->start >= second->end) - (first->end <= second->start);
}

static struct span *find(void *const *tree, uint64_t start, uint64_t end)
{
    struct span wanted;

    wanted.start = start;
    wanted.end = end;

    struct span **found = start < end ? tfind(&wanted, tree, compare_spans) : NULL;
    return found ? *found : NULL;
}

/* NULL if the place is taken. */
static struct span *insert(void **tree, uint64_t start, uint64_t size,
                           const struct snapshot_event *event)
{
    struct span *span = memory_resize(NULL, 1, sizeof *span);

    *span = (struct span){start, start + size, *event, false};

    struct span **placed = size ? tsearch(span, tree, compare_spans) : NULL;
    if (placed && *placed == span)
        return span;
    free(span);
    return NULL;
}

static void erase(void **tree, struct span *span)
{
    tdelete(span, tree, compare_spans);
    free(span);
}

static struct segment_owner *owner_of(const struct walk *walk, const struct snapshot_event *event)
{
    return &walk->device->owners.items[event->owner];
}

static bool is_expandable(const struct walk *walk, const struct snapshot_event *event)
{
    return owner_of(walk, event)->flags & VRT_SEGMENT_EXPANDABLE;
}

static struct span *segment_holding(struct walk *walk, uint64_t start, uint64_t size)
{
    struct span *segment = find(&walk->segments, start, start + 1);

    return segment && start + size <= segment->end ? segment : NULL;
}

/* Mapped ranges that touch are one segment, and what is known of either holds for both. */
static void join_neighbour(struct walk *walk, struct span *segment, uint64_t address)
{
    struct span *neighbour = find(&walk->segments, address, address + 1);

    if (!neighbour || !is_expandable(walk, &neighbour->event) ||
        owner_of(walk, &neighbour->event)->stream != owner_of(walk, &segment->event)->stream)
        return;

    struct span joined = owner_of(walk, &segment->event)->guessed ? *neighbour : *segment;
    *owner_of(walk, &segment->event) = *owner_of(walk, &joined.event);
    *owner_of(walk, &neighbour->event) = *owner_of(walk, &joined.event);
    joined.start = neighbour->start < segment->start ? neighbour->start : segment->start;
    joined.end = neighbour->end > segment->end ? neighbour->end : segment->end;
    erase(&walk->segments, neighbour);
    *segment = joined;
}

static bool undo_segment_removal(struct walk *walk, struct snapshot_event *event)
{
    struct span *segment = insert(&walk->segments, event->address, event->size, event);

    if (!segment)
        return false;
    segment->event.stack = 0;
    if (is_expandable(walk, event)) {
        join_neighbour(walk, segment, segment->start - 1);
        join_neighbour(walk, segment, segment->end);
    }
    return true;
}

static bool undo_segment_addition(struct walk *walk, struct snapshot_event *event)
{
    uint64_t end = event->address + event->size;
    struct span *segment = segment_holding(walk, event->address, event->size);

    if (!segment || !event->size || find(&walk->blocks, event->address, end) ||
        (!is_expandable(walk, &segment->event) && segment->end - segment->start != event->size))
        return false;

    struct span whole = *segment;
    event->owner = whole.event.owner;
    erase(&walk->segments, segment);
    insert(&walk->segments, whole.start, event->address - whole.start, &whole.event);
    insert(&walk->segments, end, whole.end - end, &whole.event);
    return true;
}

static void keep_remainder(struct span *block, uint64_t limit)
{
    if (!block->size_is_settled && limit - block->end <= PYTORCH_SMALL_SIZE) {
        block->end = limit;
        block->size_is_settled = true;
    }
}

static void settle_sizes(struct walk *walk, struct span *block, const struct span *segment)
{
    uint64_t size = block->end - block->start;
    int64_t max_split_size = walk->snapshot->max_split_size;

    block->size_is_settled = size <= PYTORCH_SMALL_SIZE || is_expandable(walk, &segment->event);
    if (block->size_is_settled)
        return;

    struct span *before = find(&walk->blocks, block->start - PYTORCH_SMALL_SIZE - 1, block->start);
    struct span *after = find(&walk->blocks, block->end, block->end + PYTORCH_SMALL_SIZE + 1);
    if (before && before->start >= segment->start &&
        !find(&walk->blocks, before->end, block->start))
        keep_remainder(before, block->start);
    if (find(&walk->blocks, block->end, segment->end)) {
        if (after && !find(&walk->blocks, block->end, after->start))
            keep_remainder(block, after->start);
    } else if (is_known(max_split_size) && size >= (uint64_t)max_split_size) {
        block->end = segment->end; /* So large a block is never split. */
    } else {
        keep_remainder(block, segment->end);
    }
}

static bool undo_free(struct walk *walk, struct snapshot_event *event)
{
    bool is_told = event->block_size && event->block_size >= event->size;
    uint64_t size =
        is_told ? event->block_size : pytorch_round_request(&walk->snapshot->rounding, event->size);
    struct span *segment = segment_holding(walk, event->address, size);
    struct span *block = segment ? insert(&walk->blocks, event->address, size, event) : NULL;

    if (!block)
        return false;
    block->event.kind = VRT_BLOCK_ALLOC;
    block->event.stack = 0;
    block->event.pending = event->kind == VRT_BLOCK_FREE_COMPLETED;
    block->size_is_settled = is_told;
    if (!is_told) {
        settle_sizes(walk, block, segment);
        walk->result.inferred_sizes++;
    }

    struct segment_owner *owner = owner_of(walk, &segment->event);
    if (owner->guessed) {
        owner->flags &= ~(uint32_t)VRT_SEGMENT_SMALL;
        owner->flags |= size <= PYTORCH_SMALL_SIZE ? VRT_SEGMENT_SMALL : 0;
        owner->guessed = false;
    }
    return true;
}

static struct span *block_at(struct walk *walk, uint64_t address)
{
    struct span *block = find(&walk->blocks, address, address + 1);

    return block && block->start == address ? block : NULL;
}

/* The recorder's skip_actions can leave out half of a free. The other then stands for both. */
static bool undo_free_request(struct walk *walk, struct snapshot_event *event)
{
    struct span *block = block_at(walk, event->address);

    if (!block) {
        event->kind = VRT_BLOCK_FREE;
        return undo_free(walk, event);
    }
    if (!block->event.pending)
        return false;
    block->event.pending = false;
    return true;
}

static bool undo_free_completion(struct walk *walk, struct snapshot_event *event)
{
    if (!walk->has_free_requests)
        event->kind = VRT_BLOCK_FREE;
    return undo_free(walk, event);
}

static bool undo_allocation(struct walk *walk, struct snapshot_event *event)
{
    struct span *block = block_at(walk, event->address);

    if (!block || event->size > block->end - block->start || block->event.pending)
        return false;
    event->block_size = block->end - block->start;
    erase(&walk->blocks, block);
    return true;
}

static bool undo(struct walk *walk, struct snapshot_event *event)
{
    switch (event->kind) {
    case VRT_BLOCK_ALLOC:
        return undo_allocation(walk, event);
    case VRT_BLOCK_FREE_REQUESTED:
        return undo_free_request(walk, event);
    case VRT_BLOCK_FREE_COMPLETED:
        return undo_free_completion(walk, event);
    case VRT_BLOCK_FREE:
        return undo_free(walk, event);
    case VRT_SEGMENT_ADD:
        return undo_segment_addition(walk, event);
    case VRT_SEGMENT_REMOVE:
        return undo_segment_removal(walk, event);
    default:
        return true;
    }
}

static bool load_final(struct walk *walk, const struct snapshot_event *event)
{
    if (event->kind == VRT_SEGMENT_ADD)
        return insert(&walk->segments, event->address, event->size, event) != NULL;
    if (!segment_holding(walk, event->address, event->block_size))
        return false;

    struct span *block = insert(&walk->blocks, event->address, event->block_size, event);
    if (block)
        block->size_is_settled = true;
    return block != NULL;
}

static int segments_first_by_address(const void *left, const void *right)
{
    const struct snapshot_event *first = left;
    const struct snapshot_event *second = right;
    int order = COMPARE(second->kind, first->kind);

    return order ? order : COMPARE(first->address, second->address);
}

static void empty_into_state(void **tree, enum vrt_kind kind, event_list *state)
{
    while (*tree) {
        struct span *span = *(struct span **)*tree;
        struct snapshot_event event = span->event;

        event.kind = (uint8_t)kind;
        event.time = 0;
        event.address = span->start;
        *(kind == VRT_SEGMENT_ADD ? &event.size : &event.block_size) = span->end - span->start;
        array_push(state, event);
        erase(tree, span);
    }
}

struct rebuild_result snapshot_rebuild(const struct snapshot *snapshot,
                                       struct device_history *device)
{
    struct walk walk = {snapshot, device, .result.state_is_valid = true};

    array_for_each (event, &device->events)
        walk.has_free_requests |=
            event->kind == VRT_BLOCK_FREE_REQUESTED || event->kind == VRT_BLOCK_FREE;
    array_for_each (event, &device->state)
        walk.result.state_is_valid &= load_final(&walk, event);
    for (size_t i = device->events.count; walk.result.state_is_valid && i-- > 0;) {
        if (!undo(&walk, &device->events.items[i])) {
            device->events.items[i].kind = 0;
            walk.result.contradictions++;
        }
    }
    device->state.count = 0;
    empty_into_state(&walk.segments, VRT_SEGMENT_ADD, &device->state);
    empty_into_state(&walk.blocks, VRT_BLOCK_ALLOC, &device->state);
    array_sort(&device->state, segments_first_by_address);
    return walk.result;
}
