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

#endif
