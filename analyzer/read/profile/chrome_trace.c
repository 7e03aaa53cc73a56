/* The file of export_chrome_trace() and tensorboard_trace_handler(). */
#include <stdio.h>

#include "read/profile/calls.h"
#include "read/vrt_decode.h"
#include "util/figure.h"

#define DEVICE_TYPE_CUDA 1
#define NAME_BYTES 512
#define MOST_NAMES 1000000
#define MOST_NAME_BYTES (64 * MIB)
#define LATEST_NANOSECOND ((int64_t)1 << 61)

/* Of an event, or of a card's properties. */
enum number {
    TIME,
    DURATION,
    THREAD,
    DEVICE_TYPE,
    DEVICE,
    ADDRESS,
    BYTES,
    ALLOCATED,
    RESERVED,
    CAPACITY,
    NUMBERS
};

static const struct {
    const char *key;
    int depth;
    enum number number;
} number_keys[] = {
    {"ts", 3, TIME},
    {"dur", 3, DURATION},
    {"tid", 3, THREAD},
    {"id", 3, DEVICE},
    {"totalGlobalMem", 3, CAPACITY},
    {"Device Type", 4, DEVICE_TYPE},
    {"Device Id", 4, DEVICE},
    {"Addr", 4, ADDRESS},
    {"Bytes", 4, BYTES},
    {"Total Allocated", 4, ALLOCATED},
    {"Total Reserved", 4, RESERVED},
};

struct collector {
    struct profile *profile;
    struct error *error;
    struct map callee_of_name, threads;
    int64_t name_bytes, ranges;

    int64_t numbers[NUMBERS];
    char name[NAME_BYTES], category[32];
    uint32_t caller_line;
};

bool chrome_trace_recognises(const uint8_t *head, size_t length)
{
    return json_head_has_key(head, length, "traceEvents") ||
           json_head_has_key(head, length, "deviceProperties");
}

static int64_t thread_of(struct collector *collector)
{
    const uint64_t key = (uint64_t)collector->numbers[THREAD];

    if (!map_get(&collector->threads, key) && collector->threads.count < MOST_PROFILE_THREADS) {
        const struct vrt_record record = {VRT_THREAD,
                                          .thread_definition.system_id = key & INT64_MAX};

        map_put(&collector->threads, key, tables_define(collector->profile->tables, &record));
    }
    return (int64_t)map_get(&collector->threads, key);
}

static bool add_change(struct collector *collector, bool has_failed)
{
    const int64_t *numbers = collector->numbers;

    collector->profile->has_host_changes |= numbers[DEVICE_TYPE] != DEVICE_TYPE_CUDA;
    if (numbers[DEVICE_TYPE] != DEVICE_TYPE_CUDA)
        return true;
    if (numbers[ADDRESS] == INT64_MIN && numbers[ALLOCATED] == INT64_MIN)
        return error_set(
            collector->error,
            "has memory events without addresses or totals: profile with PyTorch 1.10 or newer");
    if ((uint64_t)numbers[DEVICE] >= MOST_PROFILE_DEVICES ||
        (uint64_t)numbers[TIME] > LATEST_NANOSECOND ||
        (uint64_t)numbers[ALLOCATED] > LARGEST_SIZE || (uint64_t)numbers[RESERVED] > LARGEST_SIZE ||
        (has_failed ? numbers[BYTES] < 0
                    : numbers[ADDRESS] < 0 || numbers[BYTES] < -(int64_t)LARGEST_SIZE ||
                          numbers[BYTES] > (int64_t)LARGEST_SIZE))
        return error_set(collector->error, "has a memory event with a missing or impossible "
                                           "figure: use the file as PyTorch wrote it");
    if (numbers[BYTES])
        rows_add(&collector->profile->changes,
                 (struct row){{numbers[TIME], 0, thread_of(collector), numbers[DEVICE],
                               has_failed ? UNKNOWN : numbers[ADDRESS], numbers[BYTES],
                               numbers[ALLOCATED], numbers[RESERVED]}});
    return true;
}

static bool add_span(struct collector *collector)
{
    struct profile *profile = collector->profile;
    const int64_t time = collector->numbers[TIME], duration = collector->numbers[DURATION];
    /* A built-in method's name ends with its object's address. */
    const size_t length = strlen(collector->name);
    const char *address = memmem(collector->name, length, " at 0x", 6);
    const uint64_t key =
        hash_bytes(collector->name, address ? (size_t)(address - collector->name) : length) +
        (uint8_t)*collector->category;

    if ((uint64_t)time > LATEST_NANOSECOND || (uint64_t)duration > LATEST_NANOSECOND)
        return true;
    if (!map_get(&collector->callee_of_name, key)) {
        collector->name_bytes += (int64_t)length;
        if (profile->callees.count == MOST_NAMES || collector->name_bytes > MOST_NAME_BYTES)
            return error_set(collector->error, "has over a million names or 64 MiB of them, which "
                                               "is the limit: profile fewer steps");
        array_push(&profile->callees,
                   callee_of(profile->tables, collector->category, collector->name));
        map_put(&collector->callee_of_name, key, profile->callees.count);
    }

    const int64_t callee = (int64_t)map_get(&collector->callee_of_name, key) - 1;
    const enum callee_kind kind = profile->callees.items[callee].kind;
    const int64_t range = kind == CALLEE_RANGE && duration ? ++collector->ranges : 0;
    const int64_t thread = thread_of(collector);

    profile->has_python |= kind == CALLEE_PYTHON;
    rows_add(&profile->spans,
             (struct row){{time, -duration, thread, callee, collector->caller_line, range}});
    if (range)
        rows_add(&profile->spans, (struct row){{time + duration, -LATEST_NANOSECOND - 1, thread,
                                                callee, 0, -range}});
    return true;
}

static bool end_event(struct collector *collector)
{
    static const char *const categories[] = {"cpu_op", "python_function", "user_annotation",
                                             "Operator"};

    if (strcmp(collector->name, "[memory]") == 0 || strcmp(collector->name, "[OutOfMemory]") == 0)
        return add_change(collector, collector->name[1] == 'O');
    for (size_t i = 0; i < COUNT_OF(categories); i++) {
        if (strcmp(collector->category, categories[i]) == 0)
            return add_span(collector);
    }
    return true;
}

static void end_card(struct collector *collector)
{
    struct profile *profile = collector->profile;
    const uint64_t ordinal = (uint64_t)collector->numbers[DEVICE];

    if (ordinal < MOST_PROFILE_DEVICES && (uint64_t)collector->numbers[CAPACITY] <= LARGEST_SIZE &&
        !profile->cards[ordinal].capacity) {
        profile->cards[ordinal].capacity = larger(collector->numbers[CAPACITY], 1);
        profile->cards[ordinal].name =
            tables_intern(profile->tables, collector->name, strlen(collector->name));
    }
}

static void copy_text(char *to, size_t size, const struct json_item *item)
{
    const size_t length = item->length < size ? item->length : size - 1;

    memcpy(to, item->text, length);
    to[length] = '\0';
}

static void take_field(struct collector *collector, const struct json_item *item)
{
    const char *key = item->keys[item->depth];

    for (size_t i = 0; i < COUNT_OF(number_keys); i++) {
        const enum number number = number_keys[i].number;

        if (*key != *number_keys[i].key || item->depth != number_keys[i].depth ||
            strcmp(key, number_keys[i].key) != 0)
            continue;
        /* Older versions give a thread as a string. */
        collector->numbers[number] =
            number == THREAD && item->kind == JSON_STRING
                ? json_item_number(
                      &(struct json_item){JSON_NUMBER, item->text, item->length, 0, {""}}, 0, 0)
                : json_item_number(item, number <= DURATION ? 3 : 0, INT64_MIN);
    }
    if (item->depth == 3 && strcmp(key, "name") == 0) {
        copy_text(collector->name, sizeof collector->name, item);
    } else if (item->depth == 3 && strcmp(key, "cat") == 0) {
        copy_text(collector->category, sizeof collector->category, item);
    } else if (strcmp(key, "CallFrom") == 0) {
        const char *colon = memrchr(item->text, ':', item->length);

        for (size_t i = colon ? (size_t)(colon - item->text) + 1 : item->length; i < item->length;
             i++)
            collector->caller_line = collector->caller_line * 10 + (item->text[i] & 0xf);
    }
}

static void take_property(struct profile *profile, const struct json_item *item)
{
    const char *key = item->keys[item->depth];
    const int64_t number = json_item_number(item, 0, UNKNOWN);
    char host[NAME_BYTES];

    if (item->depth == 1 && strcmp(key, "baseTimeNanoseconds") == 0) {
        profile->base_time = known_or(number, 0);
    } else if (item->depth == 1 && strcmp(key, "host_name") == 0 &&
               !tables_property(profile->tables, "host")) {
        copy_text(host, sizeof host, item);
        tables_set_property(profile->tables, "host", host);
    } else if (item->depth == 2 && strcmp(item->keys[1], "distributedInfo") == 0 &&
               is_known(number) && (strcmp(key, "rank") == 0 || strcmp(key, "world_size") == 0) &&
               !tables_property(profile->tables, key)) {
        tables_set_number(profile->tables, key, (uint64_t)number);
    }
}

static bool visit(void *context, const struct json_item *item)
{
    struct collector *collector = context;

    if (item->depth > 2) {
        take_field(collector, item);
    } else if (item->depth == 2 && item->kind == JSON_OBJECT) {
        for (int i = 0; i < NUMBERS; i++)
            collector->numbers[i] = INT64_MIN;
        *collector->name = *collector->category = '\0';
        collector->caller_line = 0;
    } else if (item->depth == 2 && item->kind == JSON_END) {
        if (strcmp(item->keys[1], "traceEvents") == 0)
            return end_event(collector) &&
                   profile_is_within_limits(collector->profile, collector->error);
        if (strcmp(item->keys[1], "deviceProperties") == 0)
            end_card(collector);
    } else {
        take_property(collector->profile, item);
    }
    return true;
}

bool chrome_trace_read(struct profile *profile, struct byte_source *source, struct error *error)
{
    struct collector collector = {.profile = profile, .error = error};
    const bool is_whole = json_walk(source, visit, &collector, error);

    map_free(&collector.callee_of_name);
    map_free(&collector.threads);
    return is_whole;
}
