/* Looking back without a second pass. A bookmark copies only the sums, and then collects the blocks
 * and spans that were there and have gone since. With those that remain, they make up the moment.
 * So a bookmark can follow a rising peak for almost nothing, and knows how each block ended. */
#ifndef VRAMTRACE_MODEL_MOMENT_H
#define VRAMTRACE_MODEL_MOMENT_H

#include "model/model.h"

typedef ARRAY(struct block) block_list;
typedef ARRAY(struct span) span_list;

struct instant {
    uint64_t event_number, time;
    uint32_t stack, phase;
};

struct bookmark {
    struct device *device;
    struct instant at; /* Event number 0 until it is first moved. */
    struct device_sums sums;
    block_list gone_blocks;
    span_list gone_spans;
};

struct moment {
    struct instant at;
    struct ledger ledger;
    block_list blocks; /* By pool, then address. Those freed by `at` are pending. */
    span_list spans;   /* Likewise. Their `active` is not meaningful. */
};

/* The device owns its bookmarks, so destroying one is only needed to save work. */
struct bookmark *bookmark_create(struct device *device);
void bookmark_destroy(struct bookmark *bookmark);

/* To the state after the latest event. */
void bookmark_move(struct bookmark *bookmark, const struct model *model);

struct moment moment_at(const struct bookmark *bookmark);
void moment_free(struct moment *moment);

static inline bool moment_has_pending(const struct moment *moment, const struct block *block)
{
    return block->freed <= moment->at.event_number;
}

/* The model calls these for whatever it is about to drop or change. */
static inline void bookmarks_keep_block(struct device *device, const struct block *block)
{
    array_for_each (bookmark, &device->bookmarks) {
        if (block->born <= (*bookmark)->at.event_number)
            array_push(&(*bookmark)->gone_blocks, *block);
    }
}

void bookmarks_keep_span(struct device *device, const struct span *span);

#endif
