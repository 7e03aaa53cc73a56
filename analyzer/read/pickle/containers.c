#include "read/pickle/containers.h"

/* What the parsed data may take, for each byte of the file. A real packed snapshot takes 20. */
#define MOST_MEMORY_RATIO 128
#define FREE_MEMORY_BYTES ((uint64_t)32 << 20)
/* Keeps every index within 32 bits, even when the largest dict then doubles. */
#define MOST_CELLS ((size_t)1 << 29)

/* Returns where a copy of `items` starts, with room after it up to `capacity`. */
static uint32_t store(struct pickle *pickle, const pickle_value *items, size_t count,
                      size_t capacity)
{
    size_t start = pickle->cells.count;

    array_reserve(&pickle->cells, start + capacity);
    memcpy(pickle->cells.items + start, items, count * sizeof *items);
    pickle->cells.count += capacity;
    return (uint32_t)start;
}

static uint32_t store_shared(struct container_builder *builder, const pickle_value *items,
                             size_t count)
{
    struct pickle *pickle = builder->pickle;
    uint64_t hash = hash_bytes(items, count * sizeof *items);
    uint64_t found = map_get(&builder->shared_runs, hash);
    uint32_t start = (uint32_t)found;

    if (found >> 32 == count &&
        memcmp(pickle->cells.items + start, items, count * sizeof *items) == 0)
        return start;
    start = store(pickle, items, count, count);
    map_put(&builder->shared_runs, hash, (uint64_t)count << 32 | start);
    return start;
}

static uint32_t move_to_larger(struct pickle *pickle, uint32_t start, size_t count, size_t capacity)
{
    array_reserve(&pickle->cells, pickle->cells.count + capacity);
    return store(pickle, pickle->cells.items + start, count, capacity);
}

pickle_value container_create(struct container_builder *builder, enum pickle_type type)
{
    array_push(&builder->pickle->containers, (struct pickle_container){0});
    return pickle_make(type, builder->pickle->containers.count - 1);
}

void container_append(struct container_builder *builder, pickle_value container,
                      pickle_value *items, size_t count)
{
    struct pickle *pickle = builder->pickle;
    struct pickle_container *target = &pickle->containers.items[pickle_content(container)];
    bool is_dict = pickle_type_of(container) == PICKLE_DICT;

    count /= is_dict ? 2 : 1;
    if (count == 0)
        return;
    array_reserve(&builder->keys, is_dict ? count : 0);
    for (size_t i = 0; is_dict && i < count; i++) {
        builder->keys.items[i] = items[2 * i];
        items[i] = items[2 * i + 1];
    }
    pickle->item_count += count;

    size_t old_count = target->count;
    target->count += (uint32_t)count;
    if (old_count == 0) {
        /* A dict's values hold an address or a time, so they seldom repeat. */
        target->keys = is_dict ? store_shared(builder, builder->keys.items, count) : 0;
        target->items =
            is_dict ? store(pickle, items, count, count) : store_shared(builder, items, count);
        return;
    }
    if (target->count > target->capacity) {
        target->capacity = 2 * target->count;
        target->items = move_to_larger(pickle, target->items, old_count, target->capacity);
        if (is_dict)
            target->keys = move_to_larger(pickle, target->keys, old_count, target->capacity);
    }
    memcpy(pickle->cells.items + target->items + old_count, items, count * sizeof *items);
    if (is_dict)
        memcpy(pickle->cells.items + target->keys + old_count, builder->keys.items,
               count * sizeof *items);
}

bool container_builder_is_within_limits(const struct container_builder *builder,
                                        size_t loose_values, uint64_t other_bytes,
                                        const struct byte_source *source, struct error *error)
{
    const struct pickle *pickle = builder->pickle;
    const uint64_t bytes = pickle->containers.count * sizeof(struct pickle_container) +
                           (pickle->cells.count + loose_values) * sizeof(pickle_value) +
                           builder->shared_runs.capacity * sizeof(struct map_slot) + other_bytes;

    if (pickle->cells.count + pickle->containers.count + loose_values > MOST_CELLS)
        return error_set(error, "holds over 500 million values, which is the limit: "
                                "record fewer with max_entries");
    if (bytes > FREE_MEMORY_BYTES + MOST_MEMORY_RATIO * byte_source_file_position(source))
        return error_set(error,
                         "would take over %d times its size in memory, which is the limit: if you "
                         "trust it, unpack it first",
                         MOST_MEMORY_RATIO);
    return true;
}

void container_builder_free(struct container_builder *builder)
{
    map_free(&builder->shared_runs);
    array_free(&builder->keys);
}

void pickle_free(struct pickle *pickle)
{
    array_free(&pickle->containers);
    array_free(&pickle->cells);
}

struct pickle_list pickle_list_of(const struct pickle *pickle, pickle_value value)
{
    if (pickle_type_of(value) != PICKLE_LIST)
        return (struct pickle_list){pickle->cells.items, 0};

    const struct pickle_container *list = &pickle->containers.items[pickle_content(value)];
    return (struct pickle_list){pickle->cells.items + list->items, list->count};
}

pickle_value pickle_get(const struct pickle *pickle, pickle_value dict, pickle_value key)
{
    /* No dict of a snapshot has nearly this many keys, and a huge one must not cost time. */
    const size_t most_keys = 256;

    if (pickle_type_of(dict) != PICKLE_DICT)
        return PICKLE_NONE;

    const struct pickle_container *found = &pickle->containers.items[pickle_content(dict)];
    const pickle_value *keys = pickle->cells.items + found->keys;
    for (size_t i = found->count < most_keys ? found->count : most_keys; i-- > 0;) {
        if (keys[i] == key)
            return pickle->cells.items[found->items + i];
    }
    return PICKLE_NONE;
}
