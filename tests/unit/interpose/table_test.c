#include "support/table.h"

#include <stdbool.h>

#include "support/lock.h"
#include "unit.h"

#define KEYS 500

/* Spaced as device addresses are. */
static uint64_t key_for(size_t number)
{
    return (number + 1) << 21;
}

static void agrees_with_an_array_under_churn(void **state)
{
    uint64_t expected[KEYS] = {0};
    struct table table = {0};
    uint64_t seed = 1;

    (void)state;
    for (int step = 0; step < 200000; step++) {
        seed = seed * 6364136223846793005 + 1442695040888963407;

        size_t number = (seed >> 33) % KEYS;
        uint64_t *value = table_find(&table, key_for(number));
        assert_int_equal(value ? *value : 0, expected[number]);
        if (value)
            table_remove(&table, value);
        else
            *(uint64_t *)table_add(&table, key_for(number), sizeof seed) = seed;
        expected[number] = value ? 0 : seed;
    }
    assert_true(table.capacity <= (size_t)4 * KEYS);
    table_clear(&table);
}

static void a_walk_that_removes_misses_nothing(void **state)
{
    (void)state;
    for (size_t count = 1; count < KEYS; count++) {
        struct table table = {0};

        for (size_t number = 0; number < count; number++)
            *(size_t *)table_add(&table, key_for(number), sizeof number) = number;
        for (size_t *value = table_next(&table, NULL); value;)
            value = *value % 3 ? table_remove_and_next(&table, value) : table_next(&table, value);
        for (size_t number = 0; number < count; number++)
            assert_int_equal(table_find(&table, key_for(number)) != NULL, number % 3 == 0);
        table_clear(&table);
    }
}

static void zero_is_no_key(void **state)
{
    struct table table = {0};

    (void)state;
    assert_non_null(table_add(&table, 1, 0));
    assert_null(table_add(&table, 0, 0));
    assert_null(table_find(&table, 0));
    table_clear(&table);
}

static void a_thread_that_is_locked_out_cannot_touch_it(void **state)
{
    struct table table = {0};

    (void)state;
    tracer_lock();
    assert_non_null(table_add(&table, key_for(0), 0));

    tracer_lock();
    assert_null(table_find(&table, key_for(0)));
    assert_null(table_next(&table, NULL));
    assert_null(table_add(&table, key_for(1), 0));
    table_clear(&table);
    tracer_unlock();

    assert_int_equal(table.count, 1);
    assert_non_null(table_find(&table, key_for(0)));
    table_clear(&table);
    tracer_unlock();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_an_array_under_churn),
        cmocka_unit_test(a_walk_that_removes_misses_nothing),
        cmocka_unit_test(zero_is_no_key),
        cmocka_unit_test(a_thread_that_is_locked_out_cannot_touch_it),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
