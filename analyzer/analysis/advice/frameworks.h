/* What each framework lets its users do about their memory, in its own terms. */
#ifndef VRAMTRACE_ANALYSIS_ADVICE_FRAMEWORKS_H
#define VRAMTRACE_ANALYSIS_ADVICE_FRAMEWORKS_H

#include "analysis/advice/advice.h"

struct remedy {
    const char *kind, *action, *reason;
};

/* NULL, or a remedy without a kind, is something that the framework does not offer. */
struct framework {
    uint32_t pool_kind;
    bool is_always_limited;
    const char *pool_name; /* Where frameworks share a kind. */
    const char *raise_limit;
    const char *empty_cache;
    const char *grow_on_demand;
    const char *cap_pool;
    const char *drop_leak, *drop_sawtooth;
    struct remedy against_fragmentation;
    struct remedy for_size[2];
};

/* Never NULL: the last row is for any other pool, and for none. */
const struct framework *framework_of(const struct pool_setup *setup);

void advice_add_remedy(struct advice *advice, const struct remedy *remedy);

/* For a pool that cannot be emptied, and whose idle bytes the failed call, if any, could not use
 * whatever their layout. Returns false for any other situation. */
bool advise_on_kept_regions(struct advice *advice, const struct situation *situation);

#endif
