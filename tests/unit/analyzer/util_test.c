#include "util/array.h"
#include "util/figure.h"
#include "util/map.h"
#include "util/text.h"

#include "unit.h"

static void a_map_agrees_with_an_array(void **state)
{
    uint64_t values[512] = {0};
    struct map map = {0};
    uint64_t random = 1;

    (void)state;
    for (uint64_t turn = 1; turn < 100000; turn++) {
        random = random * 6364136223846793005ULL + 1;

        uint64_t index = random >> 55;
        uint64_t value = (random >> 40) % 2 ? turn : 0;
        assert_int_equal(map_get(&map, index << 21), values[index]);
        assert_int_equal(value ? map_put(&map, index << 21, value) : map_remove(&map, index << 21),
                         values[index]);
        values[index] = value;
    }
    map_free(&map);
}

static void figures_read_well(void **state)
{
    (void)state;
    assert_string_equal(SIZE_TEXT(0), "0 B");
    assert_string_equal(SIZE_TEXT(1536), "1.5 KiB");
    assert_string_equal(SIZE_TEXT(886 * MIB), "886 MiB");
    assert_string_equal(SIZE_TEXT(GIB - 1), "1.00 GiB");
    assert_string_equal(SIZE_TEXT(INT64_MAX), "8.00 EiB");
    assert_string_equal(SIZE_TEXT(UNKNOWN), "unknown");
    assert_string_equal(COUNT_TEXT(1234567), "1,234,567");
    assert_string_equal(COUNT_TEXT(123), "123");
    assert_string_equal(DURATION_TEXT(3210000), "3.21 s");
    assert_string_equal(DURATION_TEXT(7500000000), "2 h 05 min");
}

static void assert_written_as(const char *text, const char *expected)
{
    char written[64] = "";
    FILE *out = fmemopen(written, sizeof written, "w");

    text_write_safely(out, text);
    fclose(out);
    assert_string_equal(written, expected);

    char *copy = text_safe_copy(text);
    assert_string_equal(copy, expected);
    free(copy);
}

static void only_plain_text_reaches_the_terminal(void **state)
{
    (void)state;
    assert_written_as("données/模型.py", "données/模型.py");
    assert_written_as("a\033[2J\n\177", "a?[2J??");
    assert_written_as("\xc2\x9b.\x9b", "?.?");  /* CSI, in UTF-8 and bare. */
    assert_written_as("\xc0\x9b.", "??.");      /* An overlong escape. */
    assert_written_as("\xed\xa0\x80.", "???."); /* A surrogate. */
    assert_written_as("\xe2\x80", "??");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_map_agrees_with_an_array),
        cmocka_unit_test(figures_read_well),
        cmocka_unit_test(only_plain_text_reaches_the_terminal),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
