/* All graphs count as one, which can only lose more values than need be. */
#include "values/graphs.h"

#include <stdlib.h>
#include <sys/queue.h>

#include "values/store.h"

struct target {
    struct range range;
    bool is_pointer;
    LIST_ENTRY(target) link;
};

static struct range_set by_address;
static LIST_HEAD(, target) targets;
static bool writes_anywhere;

static void drop(struct target *target)
{
    range_set_remove(&by_address, &target->range);
    LIST_REMOVE(target, link);
    free(target);
}

static void add(struct range range, bool is_pointer)
{
    for (struct target *old; (old = range_set_find(&by_address, range.start, range.size));) {
        uint64_t start = smaller(range.start, old->range.start);
        range = (struct range){start, larger(range_end(&range), range_end(&old->range)) - start};
        is_pointer |= old->is_pointer;
        drop(old);
    }
    struct target *target = zeroed(sizeof *target);
    *target = (struct target){.range = range, .is_pointer = is_pointer};
    range_set_add(&by_address, &target->range);
    LIST_INSERT_HEAD(&targets, target, link);
}

void graphs_will_write(struct range span)
{
    if (span.size)
        add(span, false);
}

void graphs_will_write_around(uint64_t address)
{
    add((struct range){address, 1}, true);
}

void graphs_will_write_anywhere(void)
{
    writes_anywhere = true;
}

void graphs_release(struct range freed)
{
    for (struct target *old; (old = range_set_find(&by_address, freed.start, freed.size));) {
        const struct target whole = *old;
        drop(old);
        if (whole.range.start < freed.start)
            add((struct range){whole.range.start, freed.start - whole.range.start},
                whole.is_pointer);
        if (range_end(&whole.range) > range_end(&freed))
            add((struct range){range_end(&freed), range_end(&whole.range) - range_end(&freed)},
                whole.is_pointer);
    }
}

void graphs_launch(void)
{
    if (writes_anywhere)
        store_forget_all();
    for (const struct target *each = LIST_FIRST(&targets); each; each = LIST_NEXT(each, link)) {
        if (each->is_pointer) {
            store_forget_around(each->range.start);
            store_forget_around(range_end(&each->range) - 1);
        }
        store_forget(each->range);
    }
}
