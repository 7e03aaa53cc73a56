#include "cuda/misuse.h"

#include "cuda/allocations.h"
#include "cuda/driver_pools.h"
#include "support/hash.h"
#include "support/lock.h"
#include "support/table.h"
#include "writer/recorder.h"

/* Each of the two tables of frees then stays within 160 KiB. */
#define MOST_FREES 3000

struct earlier_free {
    struct target target;
    uint32_t stack;
};

struct total {
    uint64_t count, bytes;
};

static PER_PROCESS struct {
    struct table newer, older; /* Frees, by key. */
    struct table totals;       /* By subject. */
} misuse;

void misuse_note_free(struct target target, uint32_t stack)
{
    if (misuse.newer.count >= MOST_FREES && !tracer_is_locked_out()) {
        table_clear(&misuse.older);
        misuse.older = misuse.newer;
        misuse.newer = (struct table){0};
    }

    struct earlier_free *earlier = table_add(&misuse.newer, target.key, sizeof *earlier);
    if (earlier)
        *earlier = (struct earlier_free){target, stack};
}

/* Each record has the totals so far, so that the latest makes up for those in a gap. */
static struct total add_to_total(const struct vrt_record *event, size_t subject_fields,
                                 uint64_t bytes)
{
    const uint64_t subject = hash_key(event->fields, subject_fields * sizeof event->fields[0],
                                      (uint64_t)2 * event->kind);
    struct total *total = table_add(&misuse.totals, subject, sizeof *total);

    if (!total)
        return (struct total){1, bytes};
    *total = (struct total){total->count + 1, total->bytes + bytes};
    return *total;
}

static enum vrt_bad_free_kind kind_of(uint64_t key, const struct target *live, bool was_freed)
{
    if (live->key)
        return live->key == key ? VRT_BAD_FREE_MISMATCHED : VRT_BAD_FREE_INTERIOR;
    return was_freed ? VRT_BAD_FREE_DOUBLE : VRT_BAD_FREE_UNKNOWN_ADDRESS;
}

void misuse_record_bad_free(uint64_t key, uint32_t stack, bool is_right_call)
{
    const struct earlier_free *earlier = table_find(&misuse.newer, key);
    struct target target = allocation_holding(key);

    if (!earlier)
        earlier = table_find(&misuse.older, key);
    if (!target.key)
        target = driver_pools_block_holding(key);

    const enum vrt_bad_free_kind kind = kind_of(key, &target, earlier);
    /* The key is sound, so the driver objects to something else. */
    if (kind == VRT_BAD_FREE_MISMATCHED && is_right_call)
        return;
    if (kind == VRT_BAD_FREE_DOUBLE)
        target = earlier->target;

    struct vrt_record event = {
        VRT_BAD_FREE,
        .bad_free = {kind, stack, target.stack,
                     earlier && kind != VRT_BAD_FREE_MISMATCHED ? earlier->stack : 0, 0,
                     target.device, target.memory, target.size, target.key ? key - target.key : 0}};
    event.bad_free.count = add_to_total(&event, VRT_BAD_FREE_SUBJECT_FIELDS, 0).count;
    record_locked(&event);
}

void misuse_record_abandoned(const struct vrt_driver_alloc *alloc)
{
    struct vrt_record event = {VRT_ABANDONED,
                               .abandoned = {alloc->device, alloc->stack, alloc->memory}};
    const struct total total = add_to_total(&event, VRT_ABANDONED_SUBJECT_FIELDS, alloc->size);

    event.abandoned.blocks = total.count;
    event.abandoned.bytes = total.bytes;
    record_locked(&event);
}
