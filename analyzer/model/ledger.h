/* Where every byte of one device is. Any term may be UNKNOWN, and none is negative.
 *
 *     capacity  = free + other_processes + untracked + direct + reserved - unmapped
 *     reserved  = allocated + pending_free + stranded + releasable
 *     allocated = requested + rounding
 *
 * The first holds unless direct and reserved alone exceed the card. */
#ifndef VRAMTRACE_MODEL_LEDGER_H
#define VRAMTRACE_MODEL_LEDGER_H

#include <stddef.h>

#include "util/figure.h"

struct ledger {
    int64_t capacity, free, other_processes, untracked, direct, reserved;
    int64_t allocated, pending_free, stranded, releasable;
    int64_t requested, rounding;

    /* Sums that can be known where their parts are not. */
    int64_t unseen; /* other_processes + untracked */
    int64_t idle;   /* reserved - allocated */

    int64_t unmapped; /* The part of `reserved` that has no memory behind it for now. */

    /* These stand apart from the identities. */
    int64_t managed, imported;
    int64_t oversubscribed; /* By how much direct, reserved and managed exceed the card. */
};

struct ledger_term {
    const char *key; /* In JSON. */
    size_t offset;
};

#define LEDGER_TERMS (sizeof(struct ledger) / sizeof(int64_t))
extern const struct ledger_term ledger_terms[LEDGER_TERMS];

int64_t ledger_value(const struct ledger *ledger, const struct ledger_term *term);
struct ledger ledger_unknown(void);

/* The running sums of one pool, or of all that are on a device. */
struct pool_sums {
    int64_t reserved, allocated, requested, releasable;
    int64_t pending, pending_requested;
    int64_t hidden_reserved; /* The part of `reserved` whose layout is unknown. */
    int64_t hidden_idle;     /* The part of that which is not in use. */
    int64_t unmapped;
    int64_t opaque; /* The part of `allocated` that is known only as a total. */
};

/* A closed pool shows what it holds, and not how much of that it uses. A device whose pools are all
 * closed hides its use; a custom pool passes for closed from its first growth to its first block.
 */
enum pool_use { USE_UNTOLD, USE_SHOWN, USE_HIDDEN };

/* What the model keeps up to date for a device, and derives the ledger from when asked. */
struct device_sums {
    struct pool_sums pools;
    int64_t direct, managed, imported;
    int64_t capacity, unseen, other_processes; /* From the latest sample, or UNKNOWN. */
    int64_t usable; /* Free plus held at the latest sample, or 0. Serves without a capacity. */
    uint8_t use;    /* enum pool_use */
    bool hides_pending_frees, hides_direct, hides_requests, hides_reserved;
    bool hidden_pool_hides_pending_frees; /* The first is for pools that show their segments. */
};

struct ledger ledger_from_sums(const struct device_sums *sums);

/* All that the process's own calls have taken from the card. */
static inline int64_t device_footprint(const struct device_sums *sums)
{
    return sums->pools.reserved - sums->pools.unmapped + sums->direct;
}

/* What the program's allocations take, in a pool or not. */
static inline int64_t device_live(const struct device_sums *sums)
{
    return sums->pools.allocated + sums->direct;
}

/* Whether a pool's own figures would mislead. A library's handles are too small for that. */
static inline bool direct_matters(int64_t direct, int64_t reserved)
{
    return direct > smaller(reserved, larger(reserved / 20, 64 * MIB));
}

/* A library may keep a few of the driver's pooled pages beside a framework's cache, as NCCL does.
 * They count as stranded, which emptying that cache leaves true, so that the rest stays known. */
static inline bool hidden_pools_are_slight(const struct pool_sums *pools)
{
    return pools->reserved > pools->hidden_reserved &&
           pools->hidden_idle <= larger(128 * MIB, (pools->reserved - pools->allocated) / 8);
}

static inline bool layout_is_known(const struct pool_sums *pools)
{
    return !pools->hidden_reserved || hidden_pools_are_slight(pools);
}

#endif
