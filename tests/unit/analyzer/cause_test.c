#include "analysis/cause.h"
#include "util/array.h"

#include "unit.h"

#define NO UNKNOWN

/* In MiB. */
static const struct example {
    enum cause cause;
    bool is_direct;
    int64_t needed, limit, capacity, free, allocated, reserved, releasable, others;
} examples[] = {
    {CAUSE_IMPOSSIBLE, false, 10001, NO, 10000, 9000, 0, 0, 0, 0},
    {CAUSE_CAPACITY, false, 10000, NO, 10000, 9000, 0, 0, 0, 0},
    {CAUSE_LIMIT, false, 600, 5000, 10000, 5000, 4500, 4600, 0, 0},
    {CAUSE_LIMIT, false, 600, NO, 10000, 5000, 4000, 4600, 0, 0},
    /* Under a limit idle bytes can explain it, but not crumbs, and never a neighbour. */
    {CAUSE_FRAGMENTATION, false, 600, 5000, 10000, 3000, 4000, 4800, 0, 2000},
    {CAUSE_LIMIT, false, 100, 5000, 10000, 5000, 4880, 4950, 0, 0},
    {CAUSE_FRAGMENTATION, false, 1500, 5000, NO, NO, 2000, 5000, NO, NO},
    {CAUSE_CAPACITY, false, 600, 10000, 10000, 100, 9500, 9500, 0, 0},
    {CAUSE_IDLE_CACHE, true, 600, NO, 10000, 100, 5000, 5500, 500, 4000},
    {CAUSE_OTHER_PROCESS, true, 600, NO, 10000, 100, 5000, 5499, 499, 4000},
    {CAUSE_OTHER_PROCESS, false, 600, NO, 10000, 100, 5000, 8000, 0, 1025},
    {CAUSE_FRAGMENTATION, false, 600, NO, 10000, 100, 5000, 8000, 0, 1024},
    {CAUSE_CAPACITY, false, 3000, NO, 10000, 100, 7000, 7000, 0, 2000},
    {CAUSE_FRAGMENTATION, false, 20, NO, 10000, 10, 9000, 9200, 0, 0},
    {CAUSE_CAPACITY, false, 20, NO, 10000, 10, 9000, 9199, 0, 0},
    {CAUSE_CAPACITY, false, 20, NO, 10000, 21, 9500, 9500, 0, 0},
    {CAUSE_FRAGMENTATION, false, 600, NO, NO, 100, 5000, 8000, 0, NO},
    {CAUSE_CAPACITY, false, 600, NO, 10000, NO, 9500, NO, NO, NO},
    {CAUSE_UNKNOWN, false, 600, NO, 10000, NO, 5000, 8000, 0, NO},
    {CAUSE_UNKNOWN, true, NO, NO, NO, NO, NO, NO, NO, NO},
};

static int64_t bytes_of(int64_t mib)
{
    return is_known(mib) ? mib * MIB : UNKNOWN;
}

static void the_first_rule_that_holds_is_the_cause(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        const struct example *example = &examples[i];
        struct oom_figures figures = {false,
                                      example->is_direct,
                                      UNKNOWN,
                                      bytes_of(example->needed),
                                      bytes_of(example->limit),
                                      .ledger = ledger_unknown()};

        figures.ledger.capacity = bytes_of(example->capacity);
        figures.ledger.free = bytes_of(example->free);
        figures.ledger.allocated = bytes_of(example->allocated);
        figures.ledger.reserved = bytes_of(example->reserved);
        figures.ledger.releasable = bytes_of(example->releasable);
        figures.ledger.other_processes = bytes_of(example->others);
        if (cause_decide(&figures).cause != example->cause)
            fail_msg("example %zu gives %s", i, cause_name(cause_decide(&figures).cause));
        figures.on_host = true;
        assert_int_equal(cause_decide(&figures).cause, CAUSE_HOST_MEMORY);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_first_rule_that_holds_is_the_cause)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
