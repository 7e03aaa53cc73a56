/* For an arena that keeps every region that it has outgrown, even when a request then fails. */
#include "advice/rules.h"

static bool keeps_empty_regions(const struct subject *subject)
{
    return subject->framework->return_regions.action != NULL;
}

void empty_regions(struct advice *advice, const struct subject *subject)
{
    const int64_t bytes = subject->moment->ledger.releasable;

    if (!keeps_empty_regions(subject) || !subject_matters(subject, bytes))
        return;
    advice_add_finding(advice, bytes, 0,
                       "%s of the arena is in regions that are empty. A block cannot span two, and "
                       "%s does not return them to make room.",
                       SIZE_TEXT(bytes), subject->framework->name);
    advice_add_words(advice, &subject->framework->return_regions);
}

/* Regions of exact sizes are seldom powers of two. */
void doubled_regions(struct advice *advice, const struct subject *subject)
{
    int64_t idle = 0;

    array_for_each (segment, &subject->moment->layout.segments) {
        if ((segment->size & (segment->size - 1)) == 0)
            idle += segment->idle;
    }
    if (keeps_empty_regions(subject) && subject_matters(subject, idle))
        advice_add_words(advice, &subject->framework->exact_regions);
}
