/* Tells a figure that keeps growing from one that warms up, levels off or only varies. */
#ifndef VRAMTRACE_ANALYSIS_LEAKS_GROWTH_H
#define VRAMTRACE_ANALYSIS_LEAKS_GROWTH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Positions are indices into the series. A rise at i is from value i - 1 to value i. */
struct growth {
    size_t rises;
    size_t first_rise, last_rise;
    size_t falls;
    size_t mass_falls, last_mass_fall; /* Each gave back at least half of a climb of some length. */
};

/* Counts every change. */
struct growth growth_changes(const int64_t *series, size_t count);

/* Whether the series rises for good at least `least_rises` times, and does not slow down or stop
 * before its end. `growth` gets those rises. */
bool growth_goes_on(const int64_t *series, size_t count, size_t least_rises, struct growth *growth);

#endif
