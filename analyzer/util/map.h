/* A hash map from any 64-bit key to a non-zero 64-bit value, so 0 can mean absent.
 * A zeroed map is empty. */
#ifndef VRAMTRACE_UTIL_MAP_H
#define VRAMTRACE_UTIL_MAP_H

#include <stddef.h>
#include <stdint.h>

struct map_slot {
    uint64_t key, value;
};

struct map {
    struct map_slot *slots; /* `capacity` of them; those with value 0 are empty. */
    size_t count, capacity;
};

/* The slot where the search for a key begins, in a map that is not empty. Device addresses differ
 * only in their middle bits, which the folded product spreads. */
static inline size_t map_home(const struct map *map, uint64_t key)
{
    unsigned __int128 product = (unsigned __int128)key * 0x9e3779b97f4a7c15ULL;

    return (size_t)((uint64_t)(product >> 64) ^ ((uint64_t)product >> 32)) & (map->capacity - 1);
}

uint64_t map_get(const struct map *map, uint64_t key);

/* Both return the value that the key had, or 0. */
uint64_t map_put(struct map *map, uint64_t key, uint64_t value);
uint64_t map_remove(struct map *map, uint64_t key);

void map_free(struct map *map);

/* For keys wider than 64 bits, where a collision in 2^64 does no harm. */
uint64_t hash_bytes(const void *bytes, size_t length);

#endif
