/* A leak is found for a line of the user's, such as the call of a model. This tells what inside
 * that call is kept, and by whom, and so makes one leak of each cause. */
#ifndef VRAMTRACE_ANALYSIS_LEAKS_PARTS_H
#define VRAMTRACE_ANALYSIS_LEAKS_PARTS_H

#include "analysis/leaks/leaks.h"

/* `first` and `last` are the samples that the leak was measured between. Each result has its
 * origin and its keepers. */
leak_list leak_parts_of(const struct leak *leak, const struct step_totals *totals,
                        const struct site_history *history, size_t first, size_t last);

#endif
