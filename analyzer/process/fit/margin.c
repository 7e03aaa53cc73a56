#include "process/fit/margin.h"

#include <math.h>

/* From the smallest value that fitted. Where memory grows ever faster, that is too low a slope,
 * which errs towards a smaller value. */
static double bytes_per_value(const trial_list *trials, const struct trial *best)
{
    const struct trial *least = best;

    array_for_each (trial, trials) {
        if (trial->fits && trial->value < least->value)
            least = trial;
    }
    return least == best ? 0
                         : (double)(trial_demand(best) - trial_demand(least)) /
                               (double)(best->value - least->value);
}

struct margin margin_of(const trial_list *trials)
{
    const struct trial *best = search_best_fit(trials);
    struct margin margin = {UNKNOWN, UNKNOWN, UNKNOWN};

    if (!best || !is_known(best->capacity) || !is_known(best->room))
        return margin;
    margin.bytes = best->capacity * MARGIN_PERCENT / 100;
    margin.smaller_card = best->capacity - margin.bytes;

    const int64_t held = best->is_mixed ? best->peak_footprint : best->peak_reserved;
    const int64_t lacking = margin.bytes - (best->room - held);
    const double slope = bytes_per_value(trials, best);
    if (lacking <= 0)
        margin.value = best->value;
    else if (slope > 0)
        margin.value = (int64_t)fmax((double)best->value - ceil((double)lacking / slope), 0);
    return margin;
}
