/* What a replay, a prediction and a comparison take for granted. */
#include <inttypes.h>

#include "advice/notes.h"

static void describe_card(sentence_list *sentences, const struct workload *workload,
                          const struct scenario *scenario)
{
    const struct ledger *ledger = &workload->device->fullest->ledger;

    if (scenario->gpu)
        sentence_list_add(
            sentences,
            "The %s's context is an estimate, no other process is on it, and the libraries are "
            "taken to ask for what they did on the recorded card.",
            scenario->gpu->name);
    else if (scenario->capacity && !is_known(ledger->unseen))
        sentence_list_add(
            sentences, "The input does not show the context, so it is not counted: leave room for "
                       "it, or name the card with --gpu.");
    else if (workload->capacity_is_implied && !scenario->capacity)
        sentence_list_add(
            sentences,
            "The input does not give the card's size, so the pool gets the %s that was reserved "
            "or free at its OOM.",
            SIZE_TEXT(workload->capacity));
    else if (!scenario->capacity && !is_known(workload->capacity) &&
             !is_known(workload->device->setup.limit))
        sentence_list_add(
            sentences, "The input does not give the card's size, so nothing can run out: add --gpu "
                       "or --capacity.");
    if ((scenario->gpu || scenario->capacity) && workload->framework->is_always_limited)
        sentence_list_add(
            sentences,
            "The pool's limit is taken to follow the card unless the program set it, and scratch "
            "space to stay as recorded, though the framework can do with less.");
    if ((scenario->gpu || scenario->capacity) && !is_known(ledger->direct))
        sentence_list_add(
            sentences, "The input does not show what libraries such as NCCL hold outside the pool, "
                       "so that is not counted.");
}

static void describe_replay(sentence_list *sentences, const struct workload *workload,
                            const struct scenario *scenario, const struct replay_result *baseline)
{
    const struct caveats *caveats = &workload->results->caveats;

    if (caveats->starts_mid_run)
        sentence_list_add(
            sentences, "The replay starts from the rebuilt state. It assumes that those segments "
                       "and blocks lie as recorded, and other settings apply only from there on.");
    if (caveats->gaps.count)
        sentence_list_add(sentences,
                          "What happened in a gap is not replayed. The replay assumes the recorded "
                          "state after each, whatever the settings.");
    if (workload->inferred_releases)
        sentence_list_add(
            sentences,
            "The input does not say why segments were released, so the replay assumes a call of "
            "empty_cache() each time (%s).",
            COUNT_TEXT(workload->inferred_releases));
    if (baseline->hastened_frees && !scenario_is_as_recorded(scenario))
        sentence_list_add(
            sentences,
            "The recorded pool waited for the device when it gave segments back, which completed "
            "%s deferred free%s early. A run that does not wait there can reserve much more, and "
            "the trace cannot tell how much. Confirm with `vramtrace run --simulate`.",
            COUNT_TEXT(baseline->hastened_frees), plural(baseline->hastened_frees));
    describe_card(sentences, workload, scenario);
    if (baseline->placed < baseline->allocations)
        sentence_list_add(
            sentences,
            "With the recorded settings the model puts %s of %s blocks elsewhere than recorded, "
            "and reserves %s against the recorded %s. Expect errors of that size.",
            COUNT_TEXT(baseline->allocations - baseline->placed), COUNT_TEXT(baseline->allocations),
            SIZE_TEXT(baseline->peak_reserved),
            SIZE_TEXT(workload->device->counters.peak_reserved));
}

sentence_list notes_on_replay(const struct replay *replay)
{
    sentence_list notes = {0};

    describe_replay(&notes, &replay->workload, &replay->scenario, &replay->baseline);
    return notes;
}

sentence_list notes_on_prediction(const struct prediction *prediction)
{
    const struct sized_run *smallest = prediction->runs;
    sentence_list notes = {0};

    describe_replay(&notes, &prediction->workload, &prediction->scenario, &prediction->baseline);
    if (prediction->workload.results->caveats.starts_mid_run)
        sentence_list_add(&notes, "What was live when the history began is taken not to grow.");
    if (curve_shape_of(&prediction->direct) != CURVE_FIXED)
        sentence_list_add(
            &notes, "Direct allocations grew between the runs, and are taken to go on growing.");
    if (prediction->count == 2)
        sentence_list_add(&notes,
                          "Two runs show which sizes go with N or with its square. If one does "
                          "both, as with a padded length, add a third.");
    if (is_known(prediction->missed_peak))
        sentence_list_add(
            &notes,
            "As a check, N=%" PRId64
            " is predicted to allocate %s, and it did allocate %s. So more than sizes differs "
            "between the runs, and the prediction is rough: `vramtrace fit` tries real runs.",
            smallest->n, SIZE_TEXT(prediction->missed_peak),
            SIZE_TEXT(smallest->device->counters.peak_allocated));
    return notes;
}

sentence_list notes_on_comparison(const struct comparison *comparison)
{
    const struct sized_run *first = comparison->runs;
    sentence_list notes = {0};

    for (const struct sized_run *run = first; run < first + comparison->count; run++) {
        if (strcmp(peak_site_of(run).text, peak_site_of(first).text) != 0)
            sentence_list_add(
                &notes,
                "%s peaks at %s, and %s at %s, so even a fixed row can differ between them.",
                first->name, peak_site_of(first).text, run->name, peak_site_of(run).text);
        if (run->results->log.ooms.count)
            sentence_list_add(&notes, "%s ran out of memory, so it shows less than it wanted.",
                              run->name);
    }
    return notes;
}
