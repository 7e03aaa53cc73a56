#include "model/ledger.h"

#include <string.h>

#define TERM(name) #name "_bytes", offsetof(struct ledger, name)

const struct ledger_term ledger_terms[LEDGER_TERMS] = {
    {TERM(capacity)},       {TERM(free)},       {TERM(other_processes)}, {TERM(untracked)},
    {TERM(direct)},         {TERM(reserved)},   {TERM(allocated)},       {TERM(pending_free)},
    {TERM(stranded)},       {TERM(releasable)}, {TERM(requested)},       {TERM(rounding)},
    {TERM(unseen)},         {TERM(idle)},       {TERM(managed)},         {TERM(imported)},
    {TERM(oversubscribed)}, {TERM(unmapped)},
};

int64_t ledger_value(const struct ledger *ledger, const struct ledger_term *term)
{
    int64_t value;

    memcpy(&value, (const char *)ledger + term->offset, sizeof value);
    return value;
}

struct ledger ledger_unknown(void)
{
    struct ledger ledger;

    _Static_assert(UNKNOWN == ~(int64_t)0, "every bit is set");
    memset(&ledger, 0xff, sizeof ledger);
    return ledger;
}

static void fill_pool_terms(struct ledger *ledger, const struct device_sums *sums)
{
    const struct pool_sums *pools = &sums->pools;

    ledger->reserved = pools->reserved;
    if (!sums->hides_pending_frees &&
        (!sums->hidden_pool_hides_pending_frees || hidden_pools_are_slight(pools)))
        ledger->pending_free = pools->pending;
    if (sums->use == USE_HIDDEN)
        return;
    ledger->allocated = pools->allocated;
    ledger->idle = pools->reserved - pools->allocated;
    if (sums->hides_reserved)
        ledger->reserved = ledger->idle = UNKNOWN;
    if (!pools->opaque && !sums->hides_requests) {
        ledger->requested = pools->requested;
        ledger->rounding = pools->allocated - pools->requested;
    }
    if (layout_is_known(pools) && !sums->hides_reserved) {
        ledger->releasable = pools->releasable;
        ledger->stranded = ledger->idle - pools->pending - pools->releasable;
    }
}

static void fill_sampled_terms(struct ledger *ledger, const struct device_sums *sums)
{
    int64_t room = figure_less(sums->capacity, device_footprint(sums));

    if (!is_known(room) && sums->usable)
        ledger->free = figure_less(sums->usable, device_footprint(sums));
    if (!is_known(room) || !is_known(sums->unseen))
        return;
    /* An allocation that succeeded against the sample shows that somebody has let go since. */
    ledger->unseen = smaller(sums->unseen, room);
    ledger->free = room - ledger->unseen;
    ledger->other_processes = figure_less(sums->other_processes, sums->unseen - ledger->unseen);
    if (!sums->hides_direct)
        ledger->untracked = figure_less(ledger->unseen, ledger->other_processes);
}

struct ledger ledger_from_sums(const struct device_sums *sums)
{
    struct ledger ledger = ledger_unknown();

    ledger.capacity = sums->capacity;
    ledger.oversubscribed = figure_less(device_footprint(sums) + sums->managed, sums->capacity);
    if (!sums->hides_direct) {
        ledger.direct = sums->direct;
        ledger.managed = sums->managed;
        ledger.imported = sums->imported;
        ledger.unmapped = sums->pools.unmapped;
    }
    fill_pool_terms(&ledger, sums);
    fill_sampled_terms(&ledger, sums);
    return ledger;
}
