#include "process/launch/step_limit.h"

#include "analysis/ooms.h"
#include "process/launch/plateau.h"

/* Backward passes with no update yet may be the first of an accumulated batch, and a loop with no
 * backward pass may only be loading or evaluating. Either is believed once it has gone on. */
#define SURE_AFTER_PASSES 256
#define SURE_AFTER_TURNS 1000
#define SURE_AFTER_MICROSECONDS 20000000

/* An optimizer's state may be yet to come: updates are skipped while a loss scale settles, and a
 * batch may have more passes than usual. Plain SGD has none, so the wait has to end. */
#define STATELESS_AFTER_UPDATES 24
#define STATELESS_AFTER_PASSES 2048
#define STATELESS_AFTER_MICROSECONDS 60000000

/* Ranks without a trace here may be slow to start, or on another host. They get this long. */
#define ABSENT_RANK_MICROSECONDS 5000000

/* A step that nothing marks has surely ended only when the next begins. */
static bool has_finished(const struct steps *steps, int64_t number)
{
    bool is_marked = steps->source == STEPS_FROM_MARKS || steps->source == STEPS_FROM_RANGES;

    return (int64_t)steps->list.count > number ||
           (is_marked && (int64_t)steps->list.count == number &&
            array_last(&steps->list)->end_event != NEVER);
}

static bool is_sure(const struct steps *steps)
{
    uint64_t duration = array_last(&steps->list)->start_time - steps->list.items[0].start_time;

    if (steps->source == STEPS_FROM_BACKWARD)
        return steps->list.count > SURE_AFTER_PASSES;
    if (steps->source == STEPS_FROM_REPETITION)
        return steps->list.count > SURE_AFTER_TURNS || duration > SURE_AFTER_MICROSECONDS;
    return true;
}

static size_t count_finished(const struct steps *steps)
{
    return steps->list.count - !has_finished(steps, (int64_t)steps->list.count);
}

static bool may_get_state(const struct plateau *plateau, const struct steps *steps)
{
    uint64_t duration = array_last(&steps->list)->start_time - steps->list.items[0].start_time;

    if (!plateau_awaits_optimizer(plateau))
        return false;
    if (steps->source == STEPS_FROM_BACKWARD)
        return steps->list.count <= STATELESS_AFTER_PASSES &&
               duration < STATELESS_AFTER_MICROSECONDS;
    return steps->list.count <= STATELESS_AFTER_UPDATES;
}

static bool is_settled(const struct plateau *plateau, const struct steps *steps)
{
    return !plateau || (!may_get_state(plateau, steps) &&
                        !plateau_growth(plateau, steps, count_finished(steps)).must_go_on);
}

static void observe_followed(struct followed *followed, const struct vrt_record *event,
                             const struct device *device)
{
    (void)event;
    if (!followed->attachment)
        followed->attachment = plateau_create();
    plateau_observe(followed->attachment, &followed->sites, followed->model, device);
}

static void free_plateau(void *plateau)
{
    plateau_destroy(plateau);
}

void step_limit_prepare(struct follower *follower, struct step_limit limit)
{
    follower->observe = limit.awaits_plateau ? observe_followed : NULL;
    follower->free_attachment = free_plateau;
}

bool step_limit_is_reached(const struct follower *follower, struct step_limit limit)
{
    struct map finished_ranks = {0};
    ARRAY(int64_t) idle_ranks = {0};
    bool is_reached = true;
    int64_t awaited_ranks = 1;

    array_for_each (entry, &follower->processes) {
        const struct followed *followed = *entry;
        struct steps steps = step_finder_result(followed->finder);
        int64_t rank = tables_number(&followed->trace->tables, "rank");

        if (has_finished(&steps, limit.steps) && is_sure(&steps) &&
            is_settled(followed->attachment, &steps)) {
            map_put(&finished_ranks, (uint64_t)rank, 1);
            if (followed->model->time <
                steps.list.items[limit.steps - 1].end_time + ABSENT_RANK_MICROSECONDS)
                awaited_ranks =
                    larger(awaited_ranks, tables_number(&followed->trace->tables, "world_size"));
        } else if (followed_is_running(followed)) {
            array_push(&idle_ranks, rank);
        }
        steps_free(&steps);
    }
    /* A rank's helpers, and a launcher, may use CUDA and never take a step. */
    array_for_each (rank, &idle_ranks)
        is_reached &= !is_known(*rank) || map_get(&finished_ranks, (uint64_t)*rank);
    is_reached &= (int64_t)finished_ranks.count >= awaited_ranks;
    array_free(&idle_ranks);
    map_free(&finished_ranks);
    return is_reached;
}

struct reading {
    struct sites sites;
    struct plateau *plateau;
    bool has_oom;
};

static void observe_finished(void *state, struct pass *pass)
{
    struct reading *reading = state;

    plateau_observe(reading->plateau, &reading->sites, pass->model, pass->device);
    if (event_is_oom(pass->event))
        reading->has_oom |=
            !(sites_facts(&reading->sites, (uint32_t)pass->model->stack)->traits & TRAIT_PROBING);
}

/* The step after the one that set the last peak, if the trace has it; or else UNKNOWN. */
static int64_t first_settled_step(struct trace *trace, const struct reading *reading,
                                  const struct steps *steps, enum run_ending ending)
{
    const size_t finished = count_finished(steps);
    const struct growth growth = plateau_growth(reading->plateau, steps, finished);
    size_t step = finished;

    if (reading->has_oom)
        return UNKNOWN;
    if (steps->list.items[finished - 1].first_event > growth.last_peak) {
        while (step > 1 && steps->list.items[step - 2].first_event > growth.last_peak)
            step--;
        return (int64_t)step;
    }
    if (ending != RUN_WAS_STOPPED)
        return UNKNOWN;
    if (growth.bytes_per_step) {
        tables_set_number(&trace->tables, "growth_per_step", (uint64_t)growth.bytes_per_step);
        tables_set_number(&trace->tables, "steps_left", (uint64_t)growth.steps_left);
    }
    return (int64_t)finished;
}

bool step_limit_apply(struct trace *trace, struct step_limit limit, enum run_ending ending)
{
    struct reading reading = {sites_create(&trace->tables, NULL, 0), plateau_create(), false};
    struct pass *pass = pass_create(trace);
    struct steps steps;
    int64_t last = limit.steps;

    steps_join(&steps, pass, &reading.sites, 0);
    if (limit.awaits_plateau)
        pass_add(pass, (struct observer){&reading, .after = observe_finished});
    pass_run(pass);
    pass_destroy(pass);

    /* A failure among a model's layers must not pass for one that came after the steps. */
    bool goes_on = has_finished(&steps, last) &&
                   !(ending == RUN_FAILED && steps.is_tentative && !is_sure(&steps));

    if (goes_on && limit.awaits_plateau) {
        const int64_t settled = first_settled_step(trace, &reading, &steps, ending);

        goes_on = is_known(settled);
        last = larger(last, settled);
    }
    if (goes_on) {
        tables_set_number(&trace->tables, "last_step", (uint64_t)last);
        tables_set_number(&trace->tables, "last_event", steps.list.items[last - 1].end_event - 1);
    }
    steps_free(&steps);
    plateau_destroy(reading.plateau);
    sites_free(&reading.sites);
    return goes_on;
}
