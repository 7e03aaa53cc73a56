#include "stack/known_walks.h"

#include <string.h>

#include "stack/readable.h"
#include "support/lock.h"

#define BUCKET_BITS 12
#define MOST_TRIES 24
#define STORE_WORDS ((size_t)3 << 17)

struct walk {
    const void *frame;
    uint64_t hash;
    uint32_t next;  /* In its bucket: a place in the store plus one, or 0. */
    uint32_t count; /* Of the reads. The last is the farthest. */
    uint64_t reads[];
};

static uint64_t store[STORE_WORDS];

static PER_PROCESS struct {
    uint32_t buckets[1 << BUCKET_BITS];
    size_t used;
} known;

static uint32_t *bucket_of(const void *frame)
{
    return &known.buckets[(uintptr_t)frame * 0x9e3779b97f4a7c15 >> (64 - BUCKET_BITS)];
}

static __attribute__((no_sanitize("address", "thread"))) bool holds(const struct walk *walk)
{
    const uint64_t *words = walk->frame;

    for (uint32_t i = 0; i < walk->count; i++) {
        if (words[NATIVE_READ_PLACE(walk->reads[i])] != NATIVE_READ_VALUE(walk->reads[i]))
            return false;
    }
    return true;
}

/* Another thread's stack may have lain here, and have been longer. */
static bool is_in_reach(const struct walk *walk, uintptr_t end)
{
    const uint64_t *words = walk->frame;

    return (uintptr_t)(words + NATIVE_READ_PLACE(walk->reads[walk->count - 1])) < end;
}

uint64_t known_walks_find(const void *frame)
{
    const uintptr_t end = readable_stack_end((uintptr_t)frame);
    uint32_t next = tracer_is_locked_out() ? 0 : *bucket_of(frame);

    for (int tries = 0; next && tries < MOST_TRIES; tries++) {
        const struct walk *walk = (const struct walk *)&store[next - 1];

        if (walk->frame == frame && is_in_reach(walk, end) && holds(walk))
            return walk->hash;
        next = walk->next;
    }
    return 0;
}

void known_walks_add(const void *frame, const uint64_t *reads, size_t count, uint64_t hash)
{
    const size_t words = sizeof(struct walk) / sizeof *store + count;

    if (!count || tracer_is_locked_out())
        return;
    if (known.used + words > STORE_WORDS)
        known_walks_forget();

    struct walk *walk = (struct walk *)&store[known.used];
    *walk = (struct walk){frame, hash, *bucket_of(frame), (uint32_t)count};
    memcpy(walk->reads, reads, count * sizeof *reads);
    *bucket_of(frame) = (uint32_t)known.used + 1;
    known.used += words;
}

void known_walks_forget(void)
{
    if (!tracer_is_locked_out())
        memset(&known, 0, sizeof known);
}
