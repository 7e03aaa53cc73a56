/* Keys for maps, built up from several parts. */
#ifndef VRAMTRACE_ANALYSIS_KEYS_H
#define VRAMTRACE_ANALYSIS_KEYS_H

#include "util/map.h"

static inline uint64_t key_with(uint64_t key, uint64_t part)
{
    const uint64_t parts[] = {key, part};

    return hash_bytes(parts, sizeof parts);
}

static inline uint64_t key_with_text(uint64_t key, const char *text)
{
    return key_with(key, hash_text(text));
}

/* The key's place in a list of `count` items, which is `count` if the key is new. */
static inline size_t key_place(struct map *places, uint64_t key, size_t count)
{
    if (!map_get(places, key))
        map_put(places, key, count + 1);
    return map_get(places, key) - 1;
}

#endif
