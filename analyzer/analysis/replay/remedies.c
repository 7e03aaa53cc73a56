#include "analysis/replay/remedies.h"

#include <inttypes.h>

#include "analysis/replay/replay.h"
#include "analysis/replay/rerun.h"

#define EXPANDABLE "expandable_segments:True"
/* Each trial is a pass over the trace, and the text shows only so many OOMs in full. */
#define MOST_CAUGHT_TRIED 3

static bool has_setting(const struct advice *advice)
{
    array_for_each (fix, &advice->fixes) {
        if (fix->allocator_settings)
            return true;
    }
    return false;
}

/* Advice proposes no setting for a few idle bytes, and yet a few can be all that was missing. */
static bool is_worth_a_guess(const struct oom *oom)
{
    const struct verdict *verdict = &oom->verdict;

    return !oom->figures.is_direct && !strstr(oom->setup.settings, EXPANDABLE) &&
           (verdict->cause == CAUSE_CAPACITY || verdict->cause == CAUSE_FRAGMENTATION) &&
           oom->figures.request <= figure_sum(verdict->room, verdict->idle);
}

static bool open_workload(struct workload *workload, struct survey *survey, const struct oom *oom)
{
    const struct scenario as_recorded = {.last_event = oom->at.event_number};

    array_for_each (device, &survey->devices) {
        if (device->id != oom->device)
            continue;
        if (!workload_open(workload, survey, device, &(struct error){0}) ||
            workload->model != &pytorch_model)
            return false;
        replay_baseline(workload);
        return replay_workload(workload, &as_recorded).failure.event_number ==
               as_recorded.last_event;
    }
    return false;
}

static char *describe_failure(const struct replay_result *result, const struct oom *oom,
                              const struct steps *steps)
{
    int64_t step = steps_number_at(steps, result->failure.event_number);
    const char *sooner = result->failure.event_number < oom->at.event_number ? ", and sooner" : "";

    return is_known(step) ? string_format("still fails%s, in step %" PRId64, sooner, step)
                          : string_format("still fails%s", sooner);
}

static struct fix_trial try_settings(struct workload *workload, const char *settings,
                                     const struct oom *oom, const struct steps *steps)
{
    struct scenario scenario = {settings, .last_event = oom->at.event_number};
    struct replay_result result = replay_workload(workload, &scenario);
    const struct caveats *caveats = &workload->survey->caveats;
    bool is_partial = caveats->starts_mid_run ||
                      (caveats->gaps.count && caveats->gaps.items[0].time <= oom->at.time);

    /* Segments that were made before the replay begins are out of the setting's reach. */
    if (!replay_fits(&result) && is_partial)
        return (struct fix_trial){0};
    if (!replay_fits(&result))
        return (struct fix_trial){TRIAL_STILL_FAILS, UNKNOWN, describe_failure(&result, oom, steps),
                                  NULL};
    return (struct fix_trial){
        TRIAL_GETS_PAST,
        result.spare_at_oom,
        string_format("gets past this failure, with %s to spare%s", SIZE_TEXT(result.spare_at_oom),
                      is_partial ? ", starting from a recorded state" : ""),
        oom->outcome == OUTCOME_CAUGHT ? NULL : rerun_command(workload, &scenario),
    };
}

static void guess(struct advice *advice, struct workload *workload, const struct oom *oom,
                  const struct steps *steps)
{
    struct advice guessed = {0};

    advice_add_setting(&guessed, "expandable_segments", &oom->setup, EXPANDABLE,
                       string_format("The pool then grows by pages, and wastes less."));

    struct fix *fix = guessed.fixes.items;
    fix->trial = try_settings(workload, fix->allocator_settings, oom, steps);
    if (fix->trial.outcome == TRIAL_GETS_PAST) {
        array_push(&advice->fixes, *fix);
        guessed.fixes.count = 0;
    }
    advice_free(&guessed);
}

/* One rerun is enough to show, and it is that of the best remedy. */
static void put_in_order(struct advice *advice)
{
    bool has_rerun = false;

    for (size_t index = 0, left = advice->fixes.count; left > 0; left--) {
        struct fix fix = advice->fixes.items[index];

        if (has_rerun) {
            free(fix.trial.rerun);
            fix.trial.rerun = advice->fixes.items[index].trial.rerun = NULL;
        }
        has_rerun |= fix.trial.rerun != NULL;
        if (fix.trial.outcome == TRIAL_STILL_FAILS) {
            array_remove(&advice->fixes, index);
            array_push(&advice->fixes, fix);
        } else {
            index++;
        }
    }
}

void remedies_try(struct advice *advice, struct survey *survey, const struct oom *oom,
                  const struct steps *steps)
{
    bool is_shown =
        oom->outcome != OUTCOME_CAUGHT || oom < survey->log.ooms.items + MOST_CAUGHT_TRIED;
    struct workload workload;

    if (!is_shown || oom->setup.kind != VRT_POOL_PYTORCH ||
        (!has_setting(advice) && !is_worth_a_guess(oom)) || !open_workload(&workload, survey, oom))
        return;
    array_for_each (fix, &advice->fixes) {
        if (fix->allocator_settings)
            fix->trial = try_settings(&workload, fix->allocator_settings, oom, steps);
    }
    if (!has_setting(advice))
        guess(advice, &workload, oom, steps);
    put_in_order(advice);
}
