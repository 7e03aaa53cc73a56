#include "unit.h"

#include "byte_size.h"

static void sizes_read_as_people_type_them(void **state)
{
    static const char *const spellings[] = {"16GiB",  "16 GiB", "16G",        "16gb",
                                            "16384M", "16.0g",  "17179869184"};
    (void)state;
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++) {
        uint64_t bytes = 0;
        assert_true(byte_size_parse(spellings[i], &bytes));
        assert_int_equal(bytes, 16ULL << 30);
    }
}

static void other_text_is_refused(void **state)
{
    static const char *const mistakes[] = {"", "GiB", "-1G", "15.9", "16 GiB more", "99999999999T"};
    (void)state;
    for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++) {
        uint64_t bytes = 0;
        assert_false(byte_size_parse(mistakes[i], &bytes));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_read_as_people_type_them),
        cmocka_unit_test(other_text_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
