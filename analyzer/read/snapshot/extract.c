/* Takes the final state, the events and the settings out of a snapshot's pickle. Every layout
 * since PyTorch 1.13 is read, and so is the bare list of segments from memory_snapshot(). */
#include <stdio.h>

#include "read/snapshot/history.h"
#include "read/snapshot/stacks.h"
#include "read/vrt_decode.h"
#include "util/figure.h"
#include "util/text.h"

#define MOST_SNAPSHOT_DEVICES 256

/* The strings that are looked up for every block and event. */
#define WORDS(word)                                                                               \
    word(action) word(addr) word(address) word(block_size) word(blocks) word(device)              \
        word(device_free) word(frames) word(history) word(is_expandable) word(name) word(pool_id) \
            word(real_size) word(requested_size) word(segment_pool_id) word(segment_type)         \
                word(size) word(stage) word(state) word(stream) word(time_us) word(total_size)    \
                    word(active_allocated) word(inactive) word(small) word(START)

#define DECLARE_WORD(text) pickle_value text;
#define INTERN_WORD(text) .text = snapshot_key(tables, #text),

static const struct {
    const char *name;
    enum vrt_kind kind;
    enum vrt_segment_flag flags;
} actions[] = {
    {"alloc", VRT_BLOCK_ALLOC, 0},
    {"free_requested", VRT_BLOCK_FREE_REQUESTED, 0},
    {"free_completed", VRT_BLOCK_FREE_COMPLETED, 0},
    {"free", VRT_BLOCK_FREE, 0},
    {"segment_alloc", VRT_SEGMENT_ADD, 0},
    {"segment_free", VRT_SEGMENT_REMOVE, 0},
    {"segment_map", VRT_SEGMENT_ADD, VRT_SEGMENT_EXPANDABLE},
    {"segment_unmap", VRT_SEGMENT_REMOVE, VRT_SEGMENT_EXPANDABLE},
    {"oom", VRT_POOL_OOM, 0},
};

struct extractor {
    struct snapshot *snapshot;
    const struct pickle *pickle;
    struct tables *tables;
    struct stack_importer stacks;
    struct {
        WORDS(DECLARE_WORD)
    } words;
    pickle_value action_names[COUNT_OF(actions)];
    struct map streams, private_pools;
    /* A pickle can name one list many times over. A snapshot never does, so no more items are
     * visited than the file spells out. */
    uint64_t visits_left;
    const char *bad_key; /* The first one whose value was missing or impossible. */
};

#define GET(extractor, dict, key) pickle_get((extractor)->pickle, (dict), (extractor)->words.key)

static pickle_value get_named(struct extractor *extractor, pickle_value dict, const char *key)
{
    return pickle_get(extractor->pickle, dict, snapshot_key(extractor->tables, key));
}

static void reject(struct extractor *extractor, const char *key)
{
    if (!extractor->bad_key)
        extractor->bad_key = key;
}

static uint64_t number_up_to(struct extractor *extractor, pickle_value value, uint64_t largest,
                             const char *key)
{
    uint64_t number = (uint64_t)pickle_integer(value, UNKNOWN);

    if (number <= largest)
        return number;
    reject(extractor, key);
    return 0;
}

#define GET_NUMBER(extractor, dict, key, largest) \
    number_up_to(extractor, GET(extractor, dict, key), largest, #key)

static struct pickle_list visit(struct extractor *extractor, pickle_value value, const char *key)
{
    struct pickle_list list = pickle_list_of(extractor->pickle, value);

    if (list.count > extractor->visits_left ||
        (value != PICKLE_NONE && pickle_type_of(value) != PICKLE_LIST))
        reject(extractor, key);
    if (extractor->bad_key)
        list.count = 0;
    extractor->visits_left -= list.count;
    return list;
}

/* Streams and private pools get small numbers, in order of appearance, and 0 stays 0. */
static uint32_t small_number(struct map *numbers, uint64_t key)
{
    if (key && !map_get(numbers, key))
        map_put(numbers, key, numbers->count + 1);
    return (uint32_t)map_get(numbers, key);
}

static uint32_t stream_of(struct extractor *extractor, pickle_value dict)
{
    return small_number(&extractor->streams,
                        (uint64_t)pickle_integer(GET(extractor, dict, stream), 0));
}

static uint32_t private_pool_of(struct extractor *extractor, pickle_value pair)
{
    struct pickle_list parts = pickle_list_of(extractor->pickle, pair);

    if (parts.count != 2)
        return 0;
    return small_number(&extractor->private_pools, (uint64_t)pickle_integer(parts.items[0], 0)
                                                           << 32 ^
                                                       (uint64_t)pickle_integer(parts.items[1], 0));
}

static struct device_history *device_at(struct extractor *extractor, uint64_t ordinal)
{
    array_extend(&extractor->snapshot->devices, ordinal + 1);
    extractor->snapshot->devices.items[ordinal].ordinal = (uint32_t)ordinal;
    return &extractor->snapshot->devices.items[ordinal];
}

/* Before PyTorch 2.1 a block has no address, and keeps its stack in a "history". */
static void extract_blocks(struct extractor *extractor, struct device_history *device,
                           pickle_value segment, uint64_t address)
{
    struct pickle_list blocks = visit(extractor, GET(extractor, segment, blocks), "blocks");
    uint32_t stream = stream_of(extractor, segment);

    for (size_t i = 0; i < blocks.count && address <= INT64_MAX; i++) {
        pickle_value block = blocks.items[i];
        pickle_value state = GET(extractor, block, state);
        struct pickle_list history =
            pickle_list_of(extractor->pickle, GET(extractor, block, history));
        pickle_value origin = history.count ? history.items[0] : block;
        int64_t size = (int64_t)GET_NUMBER(extractor, block, size, LARGEST_SIZE);
        int64_t requested = pickle_integer(GET(extractor, block, requested_size),
                                           pickle_integer(GET(extractor, origin, real_size), size));

        address = (uint64_t)known_or(pickle_integer(GET(extractor, block, address), UNKNOWN),
                                     (int64_t)address);
        if (pickle_type_of(state) != PICKLE_STRING)
            reject(extractor, "state");
        if (state != extractor->words.inactive && size > 0)
            array_push(
                &device->state,
                (struct snapshot_event){
                    .kind = VRT_BLOCK_ALLOC,
                    .address = address,
                    .size = (uint64_t)smaller(known_or(requested, size), size),
                    .block_size = (uint64_t)size,
                    .stack = stack_import(&extractor->stacks, GET(extractor, origin, frames)),
                    .owner = stream,
                    .pending = state != extractor->words.active_allocated,
                });
        address += (uint64_t)size;
    }
}

static uint32_t add_owner(struct device_history *device, struct segment_owner owner)
{
    array_push(&device->owners, owner);
    return (uint32_t)device->owners.count - 1;
}

static void extract_segment(struct extractor *extractor, pickle_value segment)
{
    uint64_t size = GET_NUMBER(extractor, segment, total_size, LARGEST_SIZE);

    if (size == 0)
        return;

    struct device_history *device =
        device_at(extractor, GET_NUMBER(extractor, segment, device, MOST_SNAPSHOT_DEVICES - 1));
    uint64_t address = GET_NUMBER(extractor, segment, address, INT64_MAX);
    struct segment_owner owner = {
        .stream = stream_of(extractor, segment),
        .private_pool = private_pool_of(extractor, GET(extractor, segment, segment_pool_id)),
    };
    if (pickle_integer(GET(extractor, segment, is_expandable), 0))
        owner.flags |= VRT_SEGMENT_EXPANDABLE;
    if (GET(extractor, segment, segment_type) == extractor->words.small)
        owner.flags |= VRT_SEGMENT_SMALL;
    array_push(&device->state,
               (struct snapshot_event){
                   .kind = VRT_SEGMENT_ADD,
                   .address = address,
                   .size = size,
                   .stack = stack_import(&extractor->stacks, GET(extractor, segment, frames)),
                   .owner = add_owner(device, owner),
               });
    extract_blocks(extractor, device, segment, address);
}

static uint64_t time_of(struct extractor *extractor, pickle_value entry)
{
    return (uint64_t)larger(pickle_integer(GET(extractor, entry, time_us), 0), 0);
}

static uint32_t guess_owner(struct extractor *extractor, struct device_history *device,
                            pickle_value entry, uint64_t size, uint32_t flags)
{
    bool is_small = flags & VRT_SEGMENT_EXPANDABLE ? size % PYTORCH_LARGE_SEGMENT != 0
                                                   : size == PYTORCH_SMALL_SEGMENT;

    return add_owner(device,
                     (struct segment_owner){
                         .stream = stream_of(extractor, entry),
                         .private_pool = private_pool_of(extractor, GET(extractor, entry, pool_id)),
                         .flags = flags | (is_small ? VRT_SEGMENT_SMALL : 0),
                         .guessed = true,
                     });
}

static void extract_entry(struct extractor *extractor, struct device_history *device,
                          pickle_value entry)
{
    pickle_value name = GET(extractor, entry, action);
    size_t action = 0;

    if (pickle_type_of(name) != PICKLE_STRING)
        reject(extractor, "action");
    while (action < COUNT_OF(actions) && extractor->action_names[action] != name)
        action++;
    if (action == COUNT_OF(actions))
        return;

    struct snapshot_event event = {.kind = (uint8_t)actions[action].kind};
    struct snapshot_event *last = device->events.count ? array_last(&device->events) : NULL;
    bool is_oom = event.kind == VRT_POOL_OOM;

    event.address = is_oom ? GET_NUMBER(extractor, entry, device_free, LARGEST_SIZE)
                           : GET_NUMBER(extractor, entry, addr, INT64_MAX);
    if (event.kind == VRT_BLOCK_FREE_COMPLETED && last && last->kind == VRT_BLOCK_FREE_REQUESTED &&
        last->address == event.address) {
        last->kind = VRT_BLOCK_FREE;
        return;
    }
    event.size = GET_NUMBER(extractor, entry, size, is_oom ? INT64_MAX : LARGEST_SIZE);
    if (GET(extractor, entry, block_size) != PICKLE_NONE) /* Only our own export has it. */
        event.block_size = GET_NUMBER(extractor, entry, block_size, LARGEST_SIZE);
    event.time = time_of(extractor, entry);
    event.stack = stack_import(&extractor->stacks, GET(extractor, entry, frames));
    event.owner = vrt_is_block_kind(event.kind)
                      ? stream_of(extractor, entry)
                      : guess_owner(extractor, device, entry, event.size, actions[action].flags);
    array_push(&device->events, event);
}

static void extract_histories(struct extractor *extractor, pickle_value value)
{
    struct pickle_list histories = visit(extractor, value, "device_traces");

    if (histories.count > MOST_SNAPSHOT_DEVICES)
        reject(extractor, "device_traces");
    for (size_t ordinal = 0; ordinal < histories.count && !extractor->bad_key; ordinal++) {
        struct pickle_list entries = visit(extractor, histories.items[ordinal], "device_traces");
        struct device_history *device = device_at(extractor, ordinal);

        device->entry_count = entries.count;
        for (size_t i = 0; i < entries.count && !extractor->bad_key; i++)
            extract_entry(extractor, device, entries.items[i]);
    }
}

/* The ranges of record_function. An end closes the latest open range of its name, whose `size`
 * links to the one before it. */
static void extract_ranges(struct extractor *extractor, pickle_value value)
{
    struct pickle_list annotations = visit(extractor, value, "external_annotations");
    event_list *ranges = &extractor->snapshot->ranges;
    struct map open = {0};

    for (size_t i = 0; i < annotations.count; i++) {
        struct snapshot_event event = {
            .time = time_of(extractor, annotations.items[i]),
            .stack = pickle_string(GET(extractor, annotations.items[i], name)),
        };
        uint64_t latest = map_remove(&open, event.stack);

        if (GET(extractor, annotations.items[i], stage) == extractor->words.START) {
            event.kind = VRT_RANGE_BEGIN;
            event.address = ranges->count + 1;
            event.size = latest;
            map_put(&open, event.stack, event.address);
        } else if (latest) {
            event.kind = VRT_RANGE_END;
            event.address = latest;
            if (ranges->items[latest - 1].size)
                map_put(&open, event.stack, ranges->items[latest - 1].size);
        }
        array_push(ranges, event);
    }
    map_free(&open);
}

/* The text is only the latest that PyTorch parsed. Expandable segments stay on from an earlier one,
 * and stay off on a platform without them. */
static void extract_settings_text(struct tables *tables, const char *text, int64_t expands)
{
    const char *key = strstr(text, "expandable_segments");
    bool says_so = key && text_starts_with(key + strcspn(key, "TF"), "True");
    char *in_force = !is_known(expands) || expands == says_so
                         ? string_format("%s", text)
                         : string_format("%s%sexpandable_segments:%s", text, *text ? "," : "",
                                         expands ? "True" : "False");

    if (*in_force)
        tables_set_property(tables, "allocator_settings", in_force);
    free(in_force);
}

static void extract_settings(struct extractor *extractor, pickle_value settings)
{
    struct snapshot *snapshot = extractor->snapshot;
    pickle_value text = get_named(extractor, settings, "PYTORCH_CUDA_ALLOC_CONF");
    pickle_value divisions = get_named(extractor, settings, "roundup_power2_divisions");

    extract_settings_text(
        extractor->tables, tables_string(extractor->tables, pickle_string(text)),
        pickle_integer(get_named(extractor, settings, "expandable_segments"), UNKNOWN));
    snapshot->max_split_size =
        pickle_integer(get_named(extractor, settings, "max_split_size"), UNKNOWN);
    for (int i = 0; i < PYTORCH_ROUNDING_INTERVALS; i++) {
        char mebibytes[16];

        snprintf(mebibytes, sizeof mebibytes, "%d", 1 << i);
        snapshot->rounding.divisions[i] =
            (uint32_t)pickle_integer(get_named(extractor, divisions, mebibytes), 0);
    }
}

static bool is_snapshot(struct extractor *extractor, pickle_value segments)
{
    struct pickle_list list = pickle_list_of(extractor->pickle, segments);

    if (pickle_type_of(segments) != PICKLE_LIST)
        return false;
    if (list.count == 0)
        return segments != extractor->pickle->root;
    return GET(extractor, list.items[0], total_size) != PICKLE_NONE;
}

bool snapshot_extract(struct snapshot *snapshot, const struct pickle *pickle, struct tables *tables,
                      struct error *error)
{
    struct extractor extractor = {
        snapshot, pickle, tables, .words = {WORDS(INTERN_WORD)}, .visits_left = pickle->item_count,
    };
    pickle_value root = pickle->root;
    pickle_value segments =
        pickle_type_of(root) == PICKLE_LIST ? root : get_named(&extractor, root, "segments");

    if (!is_snapshot(&extractor, segments))
        return error_set(error, "holds data without \"segments\", so not a memory snapshot: "
                                "torch.cuda.memory._dump_snapshot() writes one");
    for (size_t i = 0; i < COUNT_OF(actions); i++)
        extractor.action_names[i] = snapshot_key(tables, actions[i].name);
    stack_importer_init(&extractor.stacks, pickle, tables);

    struct pickle_list list = visit(&extractor, segments, "segments");
    for (size_t i = 0; i < list.count && !extractor.bad_key; i++)
        extract_segment(&extractor, list.items[i]);
    extract_histories(&extractor, get_named(&extractor, root, "device_traces"));
    extract_ranges(&extractor, get_named(&extractor, root, "external_annotations"));
    extract_settings(&extractor, get_named(&extractor, root, "allocator_settings"));

    stack_importer_free(&extractor.stacks);
    map_free(&extractor.streams);
    map_free(&extractor.private_pools);
    return !extractor.bad_key ||
           error_set(error,
                     "is a memory snapshot with a missing or impossible \"%s\": use the file as "
                     "PyTorch wrote it",
                     extractor.bad_key);
}
