#include "analysis/timeline.h"

struct sampler {
    struct timeline timeline, *result;
    struct window window;
    size_t wanted;
    struct model *model;
    struct device *device;
    bool has_pool, finds_holes, is_over;
    struct moment_tracker *fullest; /* Of the open point. */
    uint64_t next_start;
    uint64_t measured_event; /* The moment whose largest hole was last worked out, */
    int64_t measured_hole;   /* which serves again while nothing happens. */
};

static bool is_after(const struct window *window, uint64_t number, uint64_t time)
{
    return number > window->last_event || time > window->last_time;
}

static uint64_t later(uint64_t time, uint64_t other)
{
    return time > other ? time : other;
}

static uint64_t earlier(uint64_t time, uint64_t other)
{
    return time < other ? time : other;
}

struct point point_unmeasured(uint64_t start, bool has_gap)
{
    return (struct point){start,   UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN,
                          UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, .has_gap = has_gap};
}

static void widen(int64_t *least, int64_t *most, int64_t bytes)
{
    *least = smaller(known_or(*least, bytes), bytes);
    *most = is_known(bytes) ? larger(*most, bytes) : UNKNOWN;
}

void point_measure(struct point *point, const struct device *device, bool has_pool)
{
    const struct device_sums *sums = &device->sums;
    const struct pool_sums *pools = &sums->pools;

    widen(&point->least_allocated, &point->allocated,
          if_use_is_shown(device, has_pool ? pools->allocated : sums->direct));
    widen(&point->least_live, &point->live, if_use_is_shown(device, device_live(sums)));
    point->reserved = larger(point->reserved, has_pool ? pools->reserved : sums->direct);
    point->footprint = larger(point->footprint, device_footprint(sums));
    if (sums->hides_reserved)
        point->reserved = point->footprint = UNKNOWN;
    if (!sums->hides_direct)
        point->direct = larger(point->direct, sums->direct);
    if (layout_is_known(pools) && sums->use != USE_HIDDEN && !sums->hides_reserved)
        point->stranded = larger(point->stranded, pools->reserved - pools->allocated -
                                                      pools->pending - pools->releasable);
}

static void measure(struct sampler *sampler, struct point *point)
{
    const struct device_sums *sums = &sampler->device->sums;
    int64_t fullness = sampler->has_pool && !sampler->timeline.is_mixed ? sums->pools.allocated
                                                                        : device_live(sums);

    if (fullness > point->fullest) {
        point->fullest = fullness;
        point->fullest_event = sampler->model->event_number;
        moment_tracker_move(sampler->fullest, sampler->model);
    }
    point_measure(point, sampler->device, sampler->has_pool);
}

static void close_point(struct sampler *sampler)
{
    if (!sampler->finds_holes || !sampler->timeline.points.count ||
        !is_known(array_last(&sampler->timeline.points)->allocated))
        return;
    if (sampler->measured_event != sampler->fullest->at.event_number) {
        sampler->measured_event = sampler->fullest->at.event_number;
        sampler->measured_hole = sampler->has_pool ? largest_hole_at(sampler->fullest) : UNKNOWN;
    }
    array_last(&sampler->timeline.points)->largest_free_block = sampler->measured_hole;
}

/* A point starts with the state that the one before left, unless a gap hides that. */
static void open_points_up_to(struct sampler *sampler, uint64_t position)
{
    struct timeline *timeline = &sampler->timeline;

    while (timeline->points.count < sampler->wanted && position >= sampler->next_start) {
        struct point point = point_unmeasured(sampler->next_start, sampler->model->after_gap);

        close_point(sampler);
        if (!point.has_gap && !sampler->model->restating)
            measure(sampler, &point);
        array_push(&timeline->points, point);
        sampler->next_start =
            timeline->start + (uint64_t)((unsigned __int128)(timeline->end - timeline->start + 1) *
                                         timeline->points.count / sampler->wanted);
    }
}

static void measure_restated(void *state, struct pass *pass)
{
    struct sampler *sampler = state;

    (void)pass;
    if (sampler->timeline.points.count && !sampler->is_over)
        measure(sampler, array_last(&sampler->timeline.points));
}

static uint64_t open_due_points(void *state, struct pass *pass)
{
    struct sampler *sampler = state;
    const struct window *window = &sampler->window;
    const uint64_t number = pass_next_number(pass);
    const uint64_t time = later(pass->model->time, pass->event->time);

    if (is_after(window, number, time)) {
        open_points_up_to(sampler, sampler->timeline.end);
        sampler->is_over = true;
        pass->satisfied++;
        return NEVER;
    }
    if (number >= window->first_event)
        open_points_up_to(sampler, sampler->timeline.by_event ? number : time);
    return sampler->timeline.by_event ? sampler->next_start : 0;
}

static void observe(void *state, struct pass *pass)
{
    struct sampler *sampler = state;

    if (!sampler->timeline.points.count || sampler->is_over)
        return;

    struct point *point = array_last(&sampler->timeline.points);
    point->has_gap |= pass->event->kind == VRT_GAP;
    if (pass->device && !pass->is_restated) {
        /* Counted in events, the state before a point's first event is no part of the point. */
        if (sampler->timeline.by_event && pass->model->event_number == point->start)
            *point = point_unmeasured(point->start, point->has_gap);
        point->ooms += event_is_oom(pass->event);
        measure(sampler, point);
    }
}

static void finish(void *state, struct pass *pass)
{
    struct sampler *sampler = state;

    (void)pass;
    open_points_up_to(sampler, sampler->timeline.end);
    close_point(sampler);
    *sampler->result = sampler->timeline;
    free(sampler);
}

void timeline_join(struct timeline *timeline, struct pass *pass, const struct results *results,
                   const struct device_summary *device, struct timeline_request request)
{
    const struct window *window = &request.window;
    const struct position *first = &results->first_use;
    const bool by_event = request.is_overview || (pass->trace->lacks & TRACE_LACKS_TIMES);
    const uint64_t start = by_event ? later(window->first_event, first->event_number)
                                    : later(window->first_time, first->time);
    const uint64_t end = by_event ? earlier(window->last_event, (uint64_t)results->events)
                                  : earlier(window->last_time, (uint64_t)results->duration);

    timeline->is_mixed = device->is_mixed;
    timeline->by_event = by_event;
    if (!first->event_number || start > end || (pass->trace->lacks & TRACE_LACKS_HISTORY))
        return;

    struct sampler *sampler = memory_zeroed(1, sizeof *sampler);
    *sampler = (struct sampler){
        .timeline = {device->is_mixed, by_event, start, end, {0}},
        .result = timeline,
        .window = *window,
        .wanted = earlier(end - start + 1, request.points),
        .model = pass->model,
        .device = pass_device(pass, device->id),
        .has_pool = device->end->has_pool,
        .finds_holes = !request.is_overview,
        .fullest = moment_tracker_create(pass_device(pass, device->id)),
        .next_start = start,
        .measured_event = NEVER,
    };
    pass_add(pass, (struct observer){sampler, sampler->device, open_due_points, observe,
                                     measure_restated, .finish = finish});
}

void timeline_free(struct timeline *timeline)
{
    array_free(&timeline->points);
}

struct moment_search {
    struct moment **result;
    struct results *results;
    struct window window;
    struct moment_tracker *tracker;
    const struct moment *condensed; /* That is sought again, or NULL. */
};

static void follow_window(void *state, struct pass *pass)
{
    struct moment_search *search = state;

    if (!is_after(&search->window, pass->model->event_number, pass->model->time))
        moment_tracker_move(search->tracker, pass->model);
}

/* The pass goes on to the end, because a block's category depends on how it ends. */
static void finish_moment(void *state, struct pass *pass)
{
    struct moment_search *search = state;

    (void)pass;
    *search->result =
        moment_create_whole(search->tracker, &search->results->phases, search->condensed);
    free(search);
}

static void join_search(struct moment_search wanted, struct pass *pass)
{
    struct moment_search *search = memory_zeroed(1, sizeof *search);

    *search = wanted;
    pass_add(pass, (struct observer){search, .after = follow_window, .finish = finish_moment});
}

void moment_join(struct moment **moment, struct pass *pass, struct results *results,
                 const struct device_summary *device, struct window window)
{
    join_search((struct moment_search){moment, results, window,
                                       moment_tracker_create(pass_device(pass, device->id)), NULL},
                pass);
}

void moment_join_again(struct moment **moment, struct pass *pass, struct results *results,
                       const struct device_summary *device, const struct moment *condensed)
{
    const struct window window = {.last_event = condensed->at.event_number, .last_time = NEVER};

    join_search((struct moment_search){moment, results, window,
                                       moment_tracker_create(pass_device(pass, device->id)),
                                       condensed},
                pass);
}
