/* A peak says too little: a KV cache grows for long beneath the prompt's. So this keeps each
 * allocation's height, and compares the latest steps' highest with that of the steps before. */
#include "process/launch/plateau.h"

/* Growth that would fill the card within this many steps, or this soon, is followed to its end. A
 * loop that does not train may be generating, with as many turns as a model has context. */
#define TRAINING_HORIZON 1000
#define OTHER_HORIZON (1 << 17)
#define HORIZON_MICROSECONDS 120e6

#define LATEST_SHARE_DIVISOR 4
#define SLIGHT_GROWTH MIB
#define MOST_HEIGHTS ((size_t)1 << 20)

struct height {
    uint64_t event;
    int64_t bytes;
};

struct history {
    ARRAY(struct height) heights; /* Each is the highest of up to `stride` allocations. */
    size_t stride, merged;
    int64_t room, peak_live, peak_reserved;
    uint64_t reserved_peaked_at;
};

struct plateau {
    ARRAY(struct history) devices; /* By id. */
    uint64_t last_peak;
    bool has_backward, has_optimizer;
};

struct plateau *plateau_create(void)
{
    return memory_zeroed(1, sizeof(struct plateau));
}

void plateau_destroy(struct plateau *plateau)
{
    if (!plateau)
        return;
    array_for_each (history, &plateau->devices)
        array_free(&history->heights);
    array_free(&plateau->devices);
    free(plateau);
}

static void halve(struct history *history)
{
    struct height *heights = history->heights.items;

    history->heights.count /= 2;
    for (size_t i = 0; i < history->heights.count; i++)
        heights[i] = heights[2 * i + (heights[2 * i + 1].bytes > heights[2 * i].bytes)];
    history->stride *= 2;
}

static void add_height(struct history *history, struct height height)
{
    if (history->merged++ % history->stride == 0) {
        if (history->heights.count == MOST_HEIGHTS)
            halve(history);
        array_push(&history->heights, height);
    } else if (height.bytes > array_last(&history->heights)->bytes) {
        *array_last(&history->heights) = height;
    }
}

void plateau_observe(struct plateau *plateau, struct sites *sites, const struct model *model,
                     const struct device *device)
{
    if (!device || !device->id || !model->allocated)
        return;
    while (plateau->devices.count <= device->id)
        array_push(&plateau->devices, (struct history){.stride = 1, .room = UNKNOWN});

    struct history *history = &plateau->devices.items[device->id];
    const int64_t live = device_live(&device->sums), reserved = device->sums.pools.reserved;
    const struct stack_facts *facts = sites_facts(sites, model->allocated->stack);

    plateau->has_backward |= facts->traits & TRAIT_BACKWARD;
    plateau->has_optimizer |= plateau->has_backward && facts->activity == ACTIVITY_OPTIMIZER;
    add_height(history, (struct height){model->event_number, live});
    if (reserved > history->peak_reserved)
        history->reserved_peaked_at = plateau->last_peak = model->event_number;
    if (live > history->peak_live)
        plateau->last_peak = model->event_number;
    history->peak_reserved = larger(history->peak_reserved, reserved);
    history->peak_live = larger(history->peak_live, live);
    if (device->sums.usable)
        history->room = device->sums.usable;
}

bool plateau_awaits_optimizer(const struct plateau *plateau)
{
    return plateau->has_backward && !plateau->has_optimizer;
}

static int64_t highest_in(const struct history *history, const struct step *first,
                          const struct step *last)
{
    int64_t highest = UNKNOWN;

    for (size_t i = history->heights.count;
         i-- > 0 && history->heights.items[i].event >= first->first_event;) {
        if (history->heights.items[i].event < last->end_event)
            highest = larger(highest, history->heights.items[i].bytes);
    }
    return highest;
}

static int64_t horizon_of(const struct steps *steps, const struct step *first,
                          const struct step *last)
{
    const double each =
        (double)(last->end_time - first->start_time + 1) / (double)(last - first + 1);

    return larger(steps->source == STEPS_FROM_REPETITION ? OTHER_HORIZON : TRAINING_HORIZON,
                  (int64_t)(HORIZON_MICROSECONDS / each));
}

struct growth plateau_growth(const struct plateau *plateau, const struct steps *steps,
                             size_t finished)
{
    const int64_t count = larger((int64_t)finished / LATEST_SHARE_DIVISOR, 1);
    const struct step *last = &steps->list.items[finished - 1], *first = last - count + 1;
    struct growth growth = {.steps_left = UNKNOWN, .last_peak = plateau->last_peak};

    array_for_each (history, &plateau->devices) {
        const int64_t now = highest_in(history, first, last);
        const int64_t before =
            finished > 1 ? highest_in(history, first - count, first - 1) : UNKNOWN;

        if (!is_known(before) || !is_known(now))
            continue;
        /* A pool that still takes more of the card has not settled on where its blocks lie. */
        growth.must_go_on |=
            now - before < SLIGHT_GROWTH && history->reserved_peaked_at >= last->first_event;
        if (now <= before)
            continue;

        const int64_t rate = larger((now - before) / count, 1);
        const int64_t left = is_known(history->room) ? larger(history->room - now, 0) / rate : 0;
        if (!is_known(growth.steps_left) || left < growth.steps_left) {
            growth.bytes_per_step = rate;
            growth.steps_left = left;
        }
        growth.must_go_on |= left <= horizon_of(steps, first, last);
    }
    return growth;
}
