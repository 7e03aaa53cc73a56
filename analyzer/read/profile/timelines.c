/* The two files of export_memory_timeline(), which have categories and no addresses:
 *     raw:   [[time, action, bytes, category], ...]
 *     plot:  [[time, ...], [[0, bytes of each category ...], ...]]
 * A decrease is taken to free the category's latest block of that size. */
#include <ctype.h>

#include "read/profile/calls.h"
#include "read/vrt_decode.h"
#include "util/figure.h"

#define BLOCKS_SEARCHED 4096
#define MOST_LIVE_BLOCKS 4000000

enum { RAW_TIME, RAW_ACTION, RAW_BYTES, RAW_CATEGORY, RAW_WIDTH };
enum { ACTION_PREEXISTING = 1, ACTION_NEW_VERSION = 3, ACTION_DESTROY = 4 };

/* In PyTorch's order. Where we have such a category, the name is ours. */
static const char *const category_names[] = {
    "weights",     "optimizer state", "inputs",         "temporaries",
    "activations", "gradients",       "autograd's own", "no category",
};

enum { KIND_INPUTS = 2, KIND_ACTIVATIONS = 4, KIND_GRADIENTS };

#define KINDS COUNT_OF(category_names)
#define PLOT_WIDTH (1 + KINDS)

struct timeline_block {
    int64_t address, size;
};

struct collector {
    struct profile *profile;
    struct error *error;
    struct kind {
        ARRAY(struct timeline_block) live;
        int64_t bytes;
        uint32_t stacks[2]; /* Outside a backward pass, and inside one. */
    } kinds[KINDS];
    int64_t time, allocated, next_address;
    bool is_in_backward;

    int64_t numbers[PLOT_WIDTH]; /* Of the innermost list. */
    size_t count, lists;
    struct rows first_list; /* The plot's times, unless it turns out to be the first raw event. */
    bool is_plot;
    int64_t old_version[RAW_WIDTH]; /* The first of the two events that make a new version. */
};

bool timeline_recognises(const uint8_t *head, size_t length)
{
    size_t opened = 0, at = 0;

    for (; at < length && (isspace(head[at]) || head[at] == '['); at++)
        opened += head[at] == '[';
    while (at < length && (isspace(head[at]) || (head[at] && strchr("0123456789-.,[]", head[at]))))
        at++;
    return opened == 2 && at == length;
}

static bool is_no_timeline(struct collector *collector)
{
    return error_set(collector->error,
                     "is JSON with lists of numbers that are not those of "
                     "export_memory_timeline(): use the file as PyTorch wrote it");
}

static void add_change(struct collector *collector, struct kind *kind, int64_t address,
                       int64_t bytes)
{
    kind->bytes += bytes;
    collector->allocated += bytes;
    rows_add(&collector->profile->changes,
             (struct row){{collector->time, 0, kind->stacks[collector->is_in_backward], 0, address,
                           bytes, collector->allocated}});
}

/* Steps are found by their backward passes, and one is taken to last until the next inputs. */
static void grow(struct collector *collector, struct kind *kind, int64_t size)
{
    const ptrdiff_t index = kind - collector->kinds;

    if (size <= 0)
        return;
    if (index == KIND_INPUTS || index == KIND_ACTIVATIONS || index == KIND_GRADIENTS)
        collector->is_in_backward = index == KIND_GRADIENTS && is_known(collector->time);
    array_push(&kind->live, (struct timeline_block){++collector->next_address, size});
    add_change(collector, kind, collector->next_address, size);
}

static bool free_of_size(struct collector *collector, struct kind *kind, int64_t size)
{
    for (size_t i = kind->live.count; i-- > 0 && kind->live.count - i < BLOCKS_SEARCHED;) {
        if (kind->live.items[i].size == size) {
            add_change(collector, kind, kind->live.items[i].address, -size);
            array_remove(&kind->live, i);
            return true;
        }
    }
    return false;
}

static void shrink(struct collector *collector, struct kind *kind, int64_t size)
{
    if (size <= 0 || free_of_size(collector, kind, size))
        return;
    while (size > 0 && kind->live.count) {
        const int64_t latest = array_last(&kind->live)->size;

        free_of_size(collector, kind, latest);
        size -= latest;
    }
    grow(collector, kind, -size);
}

/* A tensor can be freed under another category than it was last given. */
static void free_raw(struct collector *collector, struct kind *kind, int64_t size)
{
    if (free_of_size(collector, kind, size))
        return;
    for (struct kind *other = collector->kinds; other < collector->kinds + KINDS; other++) {
        if (free_of_size(collector, other, size))
            return;
    }
    shrink(collector, kind, size);
}

static bool add_raw_event(struct collector *collector)
{
    const int64_t *event = collector->numbers;
    const int64_t bytes = event[RAW_BYTES];

    if (collector->count != RAW_WIDTH || (uint64_t)event[RAW_CATEGORY] >= KINDS ||
        event[RAW_ACTION] < ACTION_PREEXISTING || event[RAW_ACTION] > ACTION_DESTROY ||
        (uint64_t)llabs(bytes) > LARGEST_SIZE)
        return is_no_timeline(collector);

    struct kind *kind = &collector->kinds[event[RAW_CATEGORY]];
    collector->time = larger(collector->time, event[RAW_TIME]);
    if (event[RAW_ACTION] != ACTION_NEW_VERSION) {
        grow(collector, kind, bytes);
        if (bytes < 0)
            free_raw(collector, kind, -bytes);
    } else if (bytes < 0) {
        memcpy(collector->old_version, event, sizeof collector->old_version);
    } else if (bytes && collector->old_version[RAW_CATEGORY] != event[RAW_CATEGORY]) {
        free_raw(collector, &collector->kinds[collector->old_version[RAW_CATEGORY]], bytes);
        grow(collector, kind, bytes);
    }
    return true;
}

/* What shrinks goes first, so that the sum never passes through a peak that the file lacks. */
static bool add_plot_point(struct collector *collector)
{
    const struct row *time = rows_peek(&collector->first_list);
    int64_t *sizes = collector->numbers + 1;
    int64_t total = 0;

    if (collector->count != PLOT_WIDTH || !time || time->fields[0] > INT64_MAX / 4000)
        return is_no_timeline(collector);
    for (size_t i = 0; i < KINDS; i++) {
        if ((uint64_t)llabs(sizes[i]) > LARGEST_SIZE)
            return is_no_timeline(collector);
        total += sizes[i];
    }
    /* A category goes below zero where it frees what another was given. */
    for (size_t i = KINDS; i-- > 0;)
        total -= sizes[i] = larger(sizes[i], 0);
    for (size_t i = KINDS; i-- > 0 && total < 0;) {
        const int64_t taken = smaller(sizes[i], -total);

        sizes[i] -= taken;
        total += taken;
    }
    collector->time = collector->profile->changes.count ? larger(time->fields[0], 0) * 1000 : -1;
    rows_advance(&collector->first_list);
    for (size_t i = 0; i < KINDS; i++)
        shrink(collector, &collector->kinds[i], collector->kinds[i].bytes - sizes[i]);
    for (size_t i = 0; i < KINDS; i++)
        grow(collector, &collector->kinds[i], sizes[i] - collector->kinds[i].bytes);
    return true;
}

static bool is_within_limits(struct collector *collector)
{
    size_t live = 0;

    for (size_t i = 0; i < KINDS; i++)
        live += collector->kinds[i].live.count;
    if (live > MOST_LIVE_BLOCKS || (uint64_t)collector->allocated > LARGEST_SIZE)
        return error_set(
            collector->error,
            "has over 4 million blocks or 16 TiB live at once, which is the limit: profile less");
    return profile_is_within_limits(collector->profile, collector->error);
}

/* The first list is a raw event if its second number is an action, and else the plot's times. */
static bool end_list(struct collector *collector, int depth)
{
    if (depth == 1 && collector->lists++ == 0) {
        collector->is_plot =
            collector->count != RAW_WIDTH || collector->numbers[RAW_ACTION] > ACTION_DESTROY;
        rows_rewind(&collector->first_list);
    }
    if (collector->is_plot)
        return depth < 2 || (add_plot_point(collector) && is_within_limits(collector));
    return depth == 0 || (add_raw_event(collector) && is_within_limits(collector));
}

static bool visit(void *context, const struct json_item *item)
{
    struct collector *collector = context;
    const int64_t number = json_item_number(item, 0, INT64_MIN);

    if (item->kind == JSON_END)
        return end_list(collector, item->depth);
    if (item->kind == JSON_ARRAY && item->depth <= 1 + collector->is_plot) {
        collector->count = 0;
        return true;
    }
    if (number == INT64_MIN || item->depth < 2 || collector->first_list.count > MOST_PROFILE_EVENTS)
        return is_no_timeline(collector);
    if (!collector->lists)
        rows_add(&collector->first_list, (struct row){{number}});
    if (collector->count++ < PLOT_WIDTH)
        collector->numbers[collector->count - 1] = number;
    return true;
}

bool timeline_read(struct profile *profile, struct byte_source *source, struct error *error)
{
    struct collector collector = {.profile = profile, .error = error, .time = -1};
    const uint32_t backward = calls_add_backward(profile, 0);

    profile->is_timeline = true;
    for (size_t i = 0; i < KINDS; i++) {
        const uint32_t frame =
            stack_builder_python_frame(&profile->stacks, "", 0, category_names[i]);

        collector.kinds[i].stacks[0] = stack_builder_call(&profile->stacks, 0, frame);
        collector.kinds[i].stacks[1] = stack_builder_call(&profile->stacks, backward, frame);
    }

    const bool is_whole = json_walk(source, visit, &collector, error);
    for (size_t i = 0; i < KINDS; i++)
        array_free(&collector.kinds[i].live);
    rows_free(&collector.first_list);
    return is_whole;
}
