#include "analysis/explanation.h"

#include "analysis/advice/leak_advice.h"

static struct advice advice_for_oom(struct survey *survey, const struct oom *oom,
                                    const struct steps *steps)
{
    struct situation situation = situation_of_oom(survey, oom);
    enum cause cause = oom->verdict.cause;
    struct advice advice = {0};

    advise_on_cause(&advice, &situation);
    if (cause == CAUSE_HOST_MEMORY || cause == CAUSE_IMPOSSIBLE)
        return advice;
    /* Leaks are measured up to the trace's end, so they speak for its last OOM alone. */
    if (oom == array_last(&survey->log.ooms)) {
        struct leaks leaks = leaks_find(survey->trace, &survey->sites, steps, oom->device);

        advise_on_leaks(&advice, &situation, &leaks);
        leaks_free(&leaks);
    }
    if (cause == CAUSE_FRAGMENTATION)
        advise_on_idle_memory(&advice, &situation);
    advise_on_live_memory(&advice, &situation);
    if (cause != CAUSE_FRAGMENTATION)
        advise_on_idle_memory(&advice, &situation);
    if (cause == CAUSE_CAPACITY || !advice.fixes.count)
        advise_on_size(&advice, &situation);
    return advice;
}

static bool had_oom(const struct survey *survey, const struct device_summary *device)
{
    array_for_each (oom, &survey->log.ooms) {
        if (oom->device == device->id)
            return true;
    }
    return false;
}

static int64_t step_before(const struct steps *steps, uint64_t event_number)
{
    size_t count = 0;

    while (count < steps->list.count && steps->list.items[count].end_event <= event_number)
        count++;
    return count && !is_known(steps_number_at(steps, event_number)) ? (int64_t)count : UNKNOWN;
}

struct explanation explanation_of(struct survey *survey)
{
    struct explanation explanation = {.survey = survey};
    struct steps steps = steps_find(survey->trace, &survey->sites);

    array_for_each (oom, &survey->log.ooms)
        array_push(&explanation.ooms,
                   (struct explained_oom){oom, steps_number_at(&steps, oom->at.event_number),
                                          step_before(&steps, oom->at.event_number),
                                          advice_for_oom(survey, oom, &steps)});
    array_for_each (device, &survey->devices) {
        if (!had_oom(survey, device))
            array_push(&explanation.devices,
                       (struct explained_device){device, advice_for_device(survey, device)});
    }
    steps_free(&steps);
    return explanation;
}

void explanation_free(struct explanation *explanation)
{
    array_for_each (oom, &explanation->ooms)
        advice_free(&oom->advice);
    array_for_each (device, &explanation->devices)
        advice_free(&device->advice);
    array_free(&explanation->ooms);
    array_free(&explanation->devices);
}
