/* The reader finds every field, thread and time of the events in tests/golden. The digests come
 * from a separate reader, written from docs/trace-format.md, and never change. */
#include "read/trace.h"

#include "unit.h"

#define FIELDS_IN_VERSION_1 9

static uint64_t fold(uint64_t digest, uint64_t number)
{
    return digest * 1000003 + number;
}

static uint64_t digest_of(const char *path)
{
    struct error error;
    struct trace *trace = trace_open(path, &error);
    struct event_batch batch;
    uint64_t digest = 0;

    if (!trace)
        fail_msg("%s", error.message);
    while (trace_read(trace, &batch)) {
        for (const struct vrt_record *event = batch.events; batch.count--; event++) {
            digest = fold(fold(digest, event->kind), event->thread);
            digest = fold(fold(digest, event->time), batch.restated);
            for (int i = 0; i < FIELDS_IN_VERSION_1; i++)
                digest = fold(digest, event->fields[i]);
        }
    }
    trace_close(trace);
    return digest;
}

static void version_1_reads_as_it_was_written(void **state)
{
    (void)state;
    assert_int_equal(digest_of("tests/golden/v1-driver.vrt"), 0xfeb62976d227b39c);
    assert_int_equal(digest_of("tests/golden/v1-gap.vrt"), 0xea0d3b9aff5fdf8d);
    assert_int_equal(digest_of("tests/golden/v1-pytorch.vrt"), 0x186589aa0ff710eb);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(version_1_reads_as_it_was_written)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
