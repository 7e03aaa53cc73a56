/* Generated code, and a notebook's cell that is run again, have a new site in each step. None of
 * those grows, and together they may. */
#ifndef VRAMTRACE_ANALYSIS_LEAKS_PASSING_CODE_H
#define VRAMTRACE_ANALYSIS_LEAKS_PASSING_CODE_H

#include "analysis/leaks/step_totals.h"

/* Adds a history for each caller of several sites that allocated once and kept it. */
void passing_code_join(struct step_totals *totals);

#endif
