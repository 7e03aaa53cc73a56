#include "advice/notes.h"

#include "advice/missing_lines.h"

enum { NAMED_GAPS = 4 };

static void describe_simulation(sentence_list *notes, struct results *results)
{
    const struct caveats *caveats = &results->caveats;

    if (caveats->simulated)
        sentence_list_add(
            notes,
            "This result is simulated (%s): no kernel ran, and the context's size and the "
            "libraries' workspaces are estimates.",
            caveats->simulated);
    notes_add_on_values(notes, results);
}

static void describe_one_rank(sentence_list *notes, const struct results *results)
{
    const int64_t world_size = tables_number(&results->trace->tables, "simulated_world_size");

    if (world_size > 1)
        sentence_list_add(notes,
                          "This is rank %s of %s, run alone: the others were taken to send what it "
                          "sends. A rank with other work, such as another stage of a pipeline, can "
                          "need more; --rank picks it.",
                          COUNT_TEXT(results->rank), COUNT_TEXT(world_size));
}

static void describe_gaps(sentence_list *notes, const struct caveats *caveats)
{
    static const char *const reasons[] = {
        [VRT_GAP_MAX_SIZE] = "--max-size dropped them",
        [VRT_GAP_WRITE_FAILED] = "the trace could not be written",
        [VRT_GAP_OVERRUN] = "the tracer fell behind",
    };

    array_for_each (gap, &caveats->gaps) {
        uint64_t reason = gap->record.reason;

        if (gap - caveats->gaps.items < NAMED_GAPS)
            sentence_list_add(
                notes, "There is a gap of %s at %s: %s events are missing, because %s.",
                DURATION_TEXT((int64_t)gap->record.microseconds), DURATION_TEXT((int64_t)gap->time),
                COUNT_TEXT((int64_t)gap->record.events),
                reason && reason < COUNT_OF(reasons) ? reasons[reason] : "of an unknown fault");
    }
    if (caveats->gaps.count > NAMED_GAPS)
        sentence_list_add(notes, "There are %zu gaps in all.", caveats->gaps.count);
}

static void describe_checks(sentence_list *notes, const struct results *results)
{
    if (results->contradictions)
        sentence_list_add(
            notes,
            "%s event%s contradicted the ones before, such as by freeing a block that was not "
            "live. Figures may be off by those blocks.",
            COUNT_TEXT(results->contradictions), plural(results->contradictions));
    if (results->totals_off)
        sentence_list_add(
            notes,
            "The rebuilt totals differed from the pool's own counters in %s of %s checks, so "
            "events are missing and figures may be off.",
            COUNT_TEXT(results->totals_off), COUNT_TEXT(results->totals_checked));
}

static const char *describe_ending(const struct trace *trace)
{
    if (trace->damaged)
        return "its end is missing";
    if (trace->is_running)
        return "the process is still running";
    if (trace->has_last_events)
        return "the process was killed, crashed or called exec, and every event until then is here";
    return "the process was killed, crashed or is still running, and its last events may be "
           "missing";
}

const char *why_partial(const struct results *results)
{
    const struct caveats *caveats = &results->caveats;
    const struct trace *trace = results->trace;

    if (trace->damaged)
        return "is cut off or damaged";
    if (trace->lacks & TRACE_LACKS_HISTORY)
        return "shows one moment, and no history";
    if (caveats->lacks_end && trace->is_running)
        return "is still being recorded";
    if (caveats->lacks_end && !trace->has_last_events)
        return "may lack its last events";
    /* A pool of workers ends by killing them. */
    if (caveats->lacks_end && !tables_property(&trace->tables, "job_succeeded"))
        return "is of a process that was killed or crashed before its end";
    array_for_each (gap, &caveats->gaps) {
        if (gap->record.reason != VRT_GAP_MAX_SIZE)
            return "lacks events that could not be written";
    }
    if (tables_property(&trace->tables, "lost_traces"))
        return "is of a job in which another process's trace was lost";
    if (caveats->awaits_counts)
        return "does not say what its gap hides";
    return caveats->lacks_events ? "lacks events, as its note says" : NULL;
}

static char *closed_pool_sentence(const struct closed_pool *pool, struct sites *sites)
{
    struct site site = site_of(sites, pool->stack);

    return string_format("vramtrace cannot see into %s, so any part of its %s may be idle. It got "
                         "there in %s step%s, the largest of %s at %s.",
                         pool->name, SIZE_TEXT(pool->bytes), COUNT_TEXT(pool->growths),
                         plural(pool->growths), SIZE_TEXT(pool->largest),
                         site.known ? location_text(&site.location).text : "an unknown site");
}

static void describe_trace(sentence_list *notes, struct results *results, const char *left_out)
{
    const struct caveats *caveats = &results->caveats;
    const struct trace *trace = results->trace;

    describe_simulation(notes, results);
    describe_one_rank(notes, results);
    array_for_each (text, &trace->warnings) {
        if (*text != left_out)
            sentence_list_add(notes, "%s", *text);
    }
    if (caveats->lacks_end)
        sentence_list_add(notes, "The trace is incomplete: %s.", describe_ending(trace));
    if (tables_property(&trace->tables, "lost_traces"))
        sentence_list_add(
            notes, "The trace of another process of this job vanished, or could not be made.");
    if (caveats->starts_mid_run && !(trace->lacks & TRACE_LACKS_HISTORY))
        sentence_list_add(
            notes, "The history starts mid-run, so peaks and counts cover only what follows.");
    if (trace->lacks & TRACE_LACKS_BLOCK_SIZES)
        sentence_list_add(
            notes, "A snapshot records requests, so the sizes of freed blocks are inferred by "
                   "PyTorch's rules. Requested and reserved bytes are as recorded.");
    describe_gaps(notes, caveats);
    array_for_each (note, &caveats->notes)
        sentence_list_add(notes, "%s", tables_string(&trace->tables, *note));
    describe_checks(notes, results);
    array_for_each (device, &results->devices) {
        array_for_each (pool, &device->closed_pools)
            array_push(notes, closed_pool_sentence(pool, &results->sites));
    }
}

sentence_list notes_on_trace(struct results *results)
{
    sentence_list notes = {0};

    describe_trace(&notes, results, NULL);
    note_missing_lines(&notes, results);
    return notes;
}

sentence_list notes_on_trial(struct results *results)
{
    sentence_list notes = {0};

    describe_trace(&notes, results, results->trace->step_limit_warning);
    return notes;
}
