#include "advice/rules.h"

#include "unit.h"

static bool is_given_earlier(const struct rule *rule)
{
    for (const struct rule *earlier = rules; earlier < rule; earlier++) {
        if (earlier->finding && strcmp(earlier->finding, rule->given) == 0)
            return true;
    }
    return false;
}

static void every_row_can_give_what_it_names(void **state)
{
    (void)state;
    for (const struct rule *rule = rules; rule->topics; rule++) {
        assert_int_equal(!!rule->body + !!rule->words.action + !!rule->framework_words, 1);
        /* The remedies of a message's format or program name their own kinds. */
        const bool is_for_messages = rule->topics & (ABOUT_MESSAGE | ABOUT_USUAL_MESSAGE);

        assert_true(rule->body ? rule->finding || rule->fix || is_for_messages
                               : !rule->finding && rule->fix);
        assert_true(!rule->given || is_given_earlier(rule));
    }
}

static void words_that_a_row_takes_whole_have_a_reason(void **state)
{
    (void)state;
    for (const struct rule *rule = rules; rule->topics; rule++) {
        bool is_offered = false;

        for (size_t i = 0; rule->framework_words && frameworks[i]; i++) {
            const struct words *words =
                (const void *)((const char *)frameworks[i] + rule->framework_words);

            assert_true(!words->action == !words->reason);
            is_offered |= words->action != NULL;
        }
        assert_true(is_offered || !rule->framework_words);
    }
}

static void a_setting_is_known_by_its_whole_key(void **state)
{
    const char *settings = "expandable_segments_reserve:0.7, max_split_size_mb :64,a:[1:2,>:4]";
    char *changed = settings_with(settings, "max_split_size_mb:32");

    (void)state;
    assert_true(settings_have(settings, "max_split_size_mb"));
    assert_false(settings_have(settings, "expandable_segments:True"));
    assert_false(settings_have(settings, NULL));
    assert_string_equal(changed,
                        "max_split_size_mb:32,expandable_segments_reserve:0.7,a:[1:2,>:4]");
    free(changed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_row_can_give_what_it_names),
        cmocka_unit_test(words_that_a_row_takes_whole_have_a_reason),
        cmocka_unit_test(a_setting_is_known_by_its_whole_key),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
