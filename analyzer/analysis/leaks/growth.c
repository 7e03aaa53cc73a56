#include "analysis/leaks/growth.h"

#include "util/array.h"
#include "util/figure.h"

#define LEAST_CLIMB_RISES 3

/* A cache of random keys fills ever more slowly, and a leak does not. */
#define SLOWING_FACTOR 3

struct growth growth_changes(const int64_t *series, size_t count)
{
    struct growth growth = {0};
    size_t climb_start = 0, climb_rises = 0;

    for (size_t i = 1; i < count; i++) {
        if (series[i] > series[i - 1]) {
            growth.first_rise = growth.rises++ ? growth.first_rise : i;
            growth.last_rise = i;
            climb_rises++;
        } else if (series[i] < series[i - 1]) {
            growth.falls++;
            if (climb_rises >= LEAST_CLIMB_RISES &&
                2 * (series[i - 1] - series[i]) >= series[i - 1] - series[climb_start]) {
                growth.mass_falls++;
                growth.last_mass_fall = i;
            }
            climb_start = i;
            climb_rises = 0;
        }
    }
    return growth;
}

static size_t longest_pause(const int64_t *series, const struct growth *growth)
{
    size_t longest = 1, previous = growth->first_rise;

    for (size_t i = growth->first_rise + 1; i <= growth->last_rise; i++) {
        if (series[i] > series[i - 1]) {
            longest = i - previous > longest ? i - previous : longest;
            previous = i;
        }
    }
    return longest;
}

static bool keeps_its_pace(const int64_t *series, size_t count, const struct growth *growth)
{
    /* The first rise may hold the warm-up's too, so growth is measured from there on. */
    size_t last = count - 1, middle = (growth->first_rise + last) / 2;
    int64_t early = series[middle] - series[growth->first_rise];
    int64_t late = series[last] - series[middle];

    return last - growth->last_rise < 2 * longest_pause(series, growth) - 1 &&
           late >= early / SLOWING_FACTOR + (early % SLOWING_FACTOR > 0);
}

bool growth_goes_on(const int64_t *series, size_t count, size_t least_rises, struct growth *growth)
{
    /* What is never given back again: the least of each value and all later ones. */
    int64_t *lasting = memory_zeroed(count + 1, sizeof *lasting);

    lasting[count] = INT64_MAX;
    for (size_t i = count; i-- > 0;)
        lasting[i] = smaller(series[i], lasting[i + 1]);
    *growth = growth_changes(lasting, count);

    bool goes_on = growth->rises >= least_rises && keeps_its_pace(lasting, count, growth);
    free(lasting);
    return goes_on;
}
