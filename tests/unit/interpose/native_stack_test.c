/* The tracer's walk, against libunwind's, through each kind of frame that compilers make. */
#define UNW_LOCAL_ONLY
#include <alloca.h>
#include <libunwind.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "stack/native_stack.h"
#include "unit.h"

#define MOST_FRAMES 256
#define APART __attribute__((noinline, no_sanitize("address")))
#define FRAMELESS APART __attribute__((optimize("O2", "omit-frame-pointer")))

/* Also keeps a call from becoming a jump. */
#define USE(value) __asm__ volatile("" : : "r"(value) : "memory")

static uint64_t ours[MOST_FRAMES];
static size_t our_count;
static uint64_t theirs[MOST_FRAMES];
static size_t their_count;

static APART void walk_both(void)
{
    unw_context_t context;
    unw_cursor_t cursor;

    our_count = native_stack_walk(__builtin_frame_address(0), ours, MOST_FRAMES);
    unw_getcontext(&context);
    unw_init_local(&cursor, &context);
    for (their_count = 0; their_count < MOST_FRAMES && unw_step(&cursor) > 0; their_count++)
        unw_get_reg(&cursor, UNW_REG_IP, &theirs[their_count]);
}

static void assert_same(size_t at_least)
{
    assert_true(our_count >= at_least);
    assert_int_equal(our_count, their_count);
    assert_memory_equal(ours, theirs, our_count * sizeof *ours);
}

static APART void descend(unsigned choices, int depth);

static FRAMELESS void with_large_frame(unsigned choices, int depth)
{
    char buffer[70000];

    USE(buffer);
    descend(choices, depth);
    USE(buffer);
}

static FRAMELESS void with_rbp_as_data(unsigned choices, int depth)
{
    __asm__ volatile("mov $1, %%rbp" : : : "rbp");
    descend(choices, depth);
    USE(depth);
}

static FRAMELESS void with_variable_frame(unsigned choices, int depth)
{
    char *buffer = alloca(16 + choices % 4096);

    USE(buffer);
    descend(choices, depth);
    USE(buffer);
}

static FRAMELESS void with_realigned_frame(unsigned choices, int depth)
{
    _Alignas(64) char aligned[64];
    char *buffer = alloca(16 + choices % 4096);

    USE(aligned);
    USE(buffer);
    descend(choices, depth);
    USE(aligned);
}

static APART void descend(unsigned choices, int depth)
{
    static void (*const kinds[])(unsigned, int) = {with_large_frame, with_rbp_as_data,
                                                   with_variable_frame, with_realigned_frame};

    if (depth)
        kinds[choices % 4](choices / 4, depth - 1);
    else
        walk_both();
    USE(depth);
}

static void every_order_of_frame_kinds(void **state)
{
    (void)state;
    for (unsigned choices = 0; choices < 4 * 4 * 4 * 4; choices++) {
        descend(choices * 2654435761U >> 8 << 8 | choices, 4);
        assert_same(9);
    }
}

static int compare(const void *left, const void *right)
{
    descend(3, 2);
    return memcmp(left, right, 1);
}

static void *sort_two(void *unused)
{
    char letters[] = "ba";

    qsort(letters, 2, 1, compare);
    return unused;
}

static void through_the_c_library_on_a_thread(void **state)
{
    pthread_t thread;

    (void)state;
    assert_int_equal(pthread_create(&thread, NULL, sort_two, NULL), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_same(8);
}

static void forgotten_rules_are_learned_again(void **state)
{
    (void)state;
    native_stack_forget_rules();
    descend(0x1b, 4);
    assert_same(9);
}

static void handle_signal(int number)
{
    descend(1, 1);
    USE(number);
}

static void a_signal_frame_ends_the_walk(void **state)
{
    (void)state;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle_signal}, NULL);
    raise(SIGUSR1);
    assert_in_range(our_count, 4, their_count - 1);
    assert_memory_equal(ours, theirs, our_count * sizeof *ours);
}

static void garbage_ends_the_walk(void **state)
{
    uint64_t frame[64];
    uint64_t seed = 1;

    (void)state;
    descend(0xe4, 4);
    for (int attempt = 0; attempt < 20000; attempt++) {
        /* Real return addresses bring real rules, which then meet the wrong frames. */
        for (size_t i = 0; i < sizeof frame / sizeof *frame; i++) {
            seed = seed * 6364136223846793005 + 1442695040888963407;
            frame[i] = seed >> 63 ? theirs[(seed >> 32) % their_count] : seed >> (seed >> 57) | 1;
        }
        assert_in_range(native_stack_walk(frame, ours, 8), 1, 8);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_order_of_frame_kinds),
        cmocka_unit_test(through_the_c_library_on_a_thread),
        cmocka_unit_test(forgotten_rules_are_learned_again),
        cmocka_unit_test(a_signal_frame_ends_the_walk),
        cmocka_unit_test(garbage_ends_the_walk),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
