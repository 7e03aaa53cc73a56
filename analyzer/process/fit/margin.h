/* What to take on a real card, after a search on a simulated one. */
#ifndef VRAMTRACE_PROCESS_FIT_MARGIN_H
#define VRAMTRACE_PROCESS_FIT_MARGIN_H

#include "process/fit/search.h"

/* Of the card. docs/fidelity.md shows what that covers. */
enum { MARGIN_PERCENT = 5 };

struct margin {
    int64_t bytes;        /* UNKNOWN where nothing fitted. */
    int64_t smaller_card; /* On which a search finds the value that leaves it. */
    int64_t value; /* Estimates that value. 0 if none does, and UNKNOWN if the runs cannot tell. */
};

struct margin margin_of(const trial_list *trials);

#endif
