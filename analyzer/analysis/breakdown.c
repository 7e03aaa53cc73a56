/* A block's category is known only when its life ends, and by then it may have been part of many
 * slices. So each slice first holds its difference from the one before, and a block changes two. */
#include "analysis/breakdown.h"

struct slicer {
    struct breakdown breakdown;
    struct survey *survey;
    const struct device_summary *summary;
    const struct point *points;
    ARRAY(uint64_t) events; /* Each point's moment. A point in a gap repeats the one before. */
    size_t taken;
    struct model *model;
    struct bookmark *latest; /* At the last slice taken, so it collects those blocks as they go. */
    ARRAY(size_t) chosen;    /* The points that get a scene, in order. */
    ARRAY(struct bookmark *) bookmarks;
};

static void choose_points(struct slicer *slicer, size_t scenes)
{
    const struct point *points = slicer->points;
    size_t count = slicer->events.count;

    for (size_t stretch = 0; stretch < scenes; stretch++) {
        size_t best = count * stretch / scenes;

        for (size_t i = best; i < count * (stretch + 1) / scenes; i++)
            best = points[i].allocated > points[best].allocated ? i : best;
        if (points[best].allocated > 0 &&
            (!slicer->chosen.count ||
             points[*array_last(&slicer->chosen)].fullest_event != points[best].fullest_event))
            array_push(&slicer->chosen, best);
    }
}

static size_t first_slice_from(const struct slicer *slicer, uint64_t event_number)
{
    size_t low = 0;

    for (size_t high = slicer->taken; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (slicer->events.items[middle] < event_number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool was_interrupted(const struct slicer *slicer, const struct block *block)
{
    array_for_each (oom, &slicer->survey->log.ooms) {
        if (oom->device == slicer->summary->id && oom->at.phase == block->phase &&
            block->born <= oom->at.event_number && oom->at.event_number < block->freed)
            return true;
    }
    return false;
}

static void count_block(struct slicer *slicer, const struct block *block)
{
    if (slicer->breakdown.has_pool ? !block->pool : !vrt_is_on_card(block->memory))
        return;

    struct slice *slices = slicer->breakdown.slices.items;
    size_t first = first_slice_from(slicer, block->born);
    size_t end = first_slice_from(slicer, block->freed);
    enum category category =
        category_of(&slicer->survey->habits, block, was_interrupted(slicer, block));

    if (first < end) {
        slices[first].categories[category] += block->size;
        if (end < slicer->events.count)
            slices[end].categories[category] -= block->size;
    }
}

static void count_gone_blocks(struct slicer *slicer)
{
    array_for_each (block, &slicer->latest->gone_blocks)
        count_block(slicer, block);
}

static void take_due_slices(struct slicer *slicer)
{
    while (slicer->taken < slicer->events.count &&
           slicer->events.items[slicer->taken] <= slicer->model->event_number) {
        struct slice *slice = &slicer->breakdown.slices.items[slicer->taken];
        size_t kept = slicer->bookmarks.count;

        count_gone_blocks(slicer);
        bookmark_move(slicer->latest, slicer->model);
        slice->time = survey_time(slicer->survey, slicer->model->time);
        slice->ledger = ledger_from_sums(&slicer->latest->sums);
        if (slicer->summary->hides_use && slicer->breakdown.has_pool)
            ledger_forget_use(&slice->ledger);
        if (kept < slicer->chosen.count && slicer->chosen.items[kept] == slicer->taken) {
            array_push(&slicer->bookmarks, bookmark_create(slicer->latest->device));
            bookmark_move(*array_last(&slicer->bookmarks), slicer->model);
        }
        slicer->taken++;
    }
}

static void read_events(struct slicer *slicer)
{
    struct trace *trace = slicer->survey->trace;
    struct habits habits = habits_create(&slicer->survey->sites, trace);
    struct event_batch batch;

    take_due_slices(slicer);
    for (trace_rewind(trace); trace_read(trace, &batch);) {
        for (size_t i = 0; i < batch.count; i++) {
            habits_apply(&habits, slicer->model, &batch.events[i], batch.restated);
            take_due_slices(slicer);
        }
    }
    model_finish(slicer->model);
    habits_free(&habits);
    count_gone_blocks(slicer);
    array_for_each (block, &slicer->latest->device->blocks) {
        if (block->born)
            count_block(slicer, block);
    }
}

/* What a pool reports only as a total has no blocks, and counts as other. */
static void add_up(struct slicer *slicer)
{
    int64_t sums[CATEGORIES] = {0};

    for (size_t i = 0; i < slicer->events.count; i++) {
        int64_t *categories = slicer->breakdown.slices.items[i].categories;
        int64_t rest = slicer->points[i].allocated;

        for (int category = 0; category < CATEGORIES; category++) {
            categories[category] = sums[category] += categories[category];
            rest -= sums[category];
        }
        categories[CATEGORY_OTHER] += larger(rest, 0);
    }
}

struct breakdown breakdown_of(struct survey *survey, const struct device_summary *device,
                              const struct timeline *timeline, size_t scenes)
{
    struct slicer slicer = {.survey = survey, .summary = device, .points = timeline->points.items};
    uint64_t event_number = 0;

    slicer.breakdown.has_pool = device->end->has_pool;
    if (!timeline->points.count)
        return slicer.breakdown;
    array_for_each (point, &timeline->points) {
        event_number = is_known(point->reserved) ? point->fullest_event : event_number;
        array_push(&slicer.events, event_number);
    }
    array_extend(&slicer.breakdown.slices, slicer.events.count);
    choose_points(&slicer, scenes);
    slicer.model = model_create(survey->trace);
    slicer.latest = bookmark_create(slicer.model->devices.items[device->id]);
    read_events(&slicer);
    add_up(&slicer);
    array_for_each (bookmark, &slicer.bookmarks)
        array_push(&slicer.breakdown.scenes, scene_create(*bookmark, &survey->habits, NULL));
    model_destroy(slicer.model);
    array_free(&slicer.events);
    array_free(&slicer.chosen);
    array_free(&slicer.bookmarks);
    return slicer.breakdown;
}

void breakdown_free(struct breakdown *breakdown)
{
    array_for_each (scene, &breakdown->scenes)
        scene_destroy(*scene);
    array_free(&breakdown->scenes);
    array_free(&breakdown->slices);
}
