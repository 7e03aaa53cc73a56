#include "util/map.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "util/memory.h"

#define FIRST_CAPACITY 16

static struct map_slot *slot_of(const struct map *map, uint64_t key)
{
    size_t index = map_home(map, key);

    while (map->slots[index].value && map->slots[index].key != key)
        index = (index + 1) & (map->capacity - 1);
    return &map->slots[index];
}

static void grow(struct map *map)
{
    struct map old = *map;

    map->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
    map->slots = memory_zeroed(map->capacity, sizeof *map->slots);
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.slots[i].value)
            *slot_of(map, old.slots[i].key) = old.slots[i];
    }
    free(old.slots);
}

uint64_t map_get(const struct map *map, uint64_t key)
{
    return map->count ? slot_of(map, key)->value : 0;
}

uint64_t map_put(struct map *map, uint64_t key, uint64_t value)
{
    if (map->count >= map->capacity / 3)
        grow(map);

    struct map_slot *slot = slot_of(map, key);
    uint64_t previous = slot->value;

    map->count += !previous;
    *slot = (struct map_slot){key, value};
    return previous;
}

uint64_t map_remove(struct map *map, uint64_t key)
{
    if (!map->count)
        return 0;

    size_t mask = map->capacity - 1;
    size_t hole = (size_t)(slot_of(map, key) - map->slots);
    uint64_t previous = map->slots[hole].value;

    if (!previous)
        return 0;
    /* Later entries move back into the hole, so that no tombstones build up. */
    for (size_t next = (hole + 1) & mask; map->slots[next].value; next = (next + 1) & mask) {
        if (((next - map_home(map, map->slots[next].key)) & mask) >= ((next - hole) & mask)) {
            map->slots[hole] = map->slots[next];
            hole = next;
        }
    }
    map->slots[hole].value = 0;
    map->count--;
    return previous;
}

void map_free(struct map *map)
{
    free(map->slots);
    *map = (struct map){0};
}

uint64_t hash_bytes(const void *bytes, size_t length)
{
    return XXH3_64bits(bytes, length);
}
