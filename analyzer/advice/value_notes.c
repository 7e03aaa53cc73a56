/* Where a program on the simulated GPU went by values that no kernel computed. */
#include "advice/notes.h"
#include "util/text.h"

#define NAMED_PLACES 3

static struct site_text place_of(struct sites *sites, uint32_t stack)
{
    const struct site site = site_of(sites, stack);
    struct site_text text = {""};
    struct location reader;

    if (!readback_reader(sites, stack, &reader) ||
        location_key(&reader) == location_key(&site.location))
        return location_place(&site.location);
    site_text_add(&text, "", "%s (from %s)", location_place(&reader).text,
                  location_place(&site.location).text);
    return text;
}

/* Names the first few places with that use, or gives NULL. The caller frees it. */
static char *places_with(struct results *results, enum vrt_read_use use)
{
    char *places = NULL;
    int count = 0;

    array_for_each (readback, &results->caveats.readbacks) {
        if (readback->use != use || count++ > NAMED_PLACES)
            continue;

        char *longer = count > NAMED_PLACES
                           ? string_format("%s and elsewhere (--json lists all)", places)
                           : string_format("%s%s%s", places ? places : "", places ? ", " : "",
                                           place_of(&results->sites, readback->stack).text);
        free(places);
        places = longer;
    }
    return places;
}

static bool has_failed_otherwise(const struct results *results)
{
    const struct caveats *caveats = &results->caveats;

    array_for_each (oom, &results->log.ooms) {
        if (oom->outcome == OUTCOME_FATAL)
            return false;
    }
    return !tables_property(&results->trace->tables, "job_succeeded") &&
           (caveats->exit_status > 0 || (caveats->lacks_end && !results->trace->is_running));
}

/* A trace has only the first read at each place, which is mostly where a program fails. */
static void describe_failure(sentence_list *notes, struct results *results)
{
    const struct readback *latest = NULL;

    array_for_each (readback, &results->caveats.readbacks) {
        struct location reader;
        /* An error's message may print tensors. */
        const bool is_printed = readback_reader(&results->sites, readback->stack, &reader) &&
                                text_ends_with(reader.file, "/torch/_tensor_str.py");

        if (readback->use != VRT_READ_KNOWN && !is_printed)
            latest = readback;
    }
    if (latest && has_failed_otherwise(results))
        sentence_list_add(
            notes,
            "The program %s after it read a value that no kernel had computed, at %s. If that was "
            "the cause, it may run to its end on a real GPU.",
            results->caveats.exit_status > 0 ? "failed" : "crashed or was stopped",
            place_of(&results->sites, latest->stack).text);
}

void notes_add_on_assumed_values(sentence_list *notes, struct results *results)
{
    char *shapes = places_with(results, VRT_READ_SHAPE);
    char *branches = places_with(results, VRT_READ_BRANCH);

    if (shapes)
        sentence_list_add(notes,
                          "A shape rested on an assumed value at %s. Filters were taken to keep "
                          "everything, and choices to spread evenly; real data can differ.",
                          shapes);
    if (branches)
        sentence_list_add(notes,
                          "A branch rested on an assumed value at %s. A real run can take the "
                          "other way, or leave a loop sooner.",
                          branches);
    describe_failure(notes, results);
    free(shapes);
    free(branches);
}

void notes_add_on_values(sentence_list *notes, struct results *results)
{
    char *places = places_with(results, VRT_READ_UNKNOWN);

    if (places)
        sentence_list_add(
            notes,
            "The program read values back from the simulated GPU at %s. Those values are "
            "meaningless, so any shape that depends on them is wrong.",
            places);
    free(places);
    notes_add_on_assumed_values(notes, results);
}
