#ifndef VRAMTRACE_ADVICE_MISSING_LINES_H
#define VRAMTRACE_ADVICE_MISSING_LINES_H

#include "analysis/results.h"

/* Says how to get line numbers, if a site in the program's own binaries lacks them. */
void note_missing_lines(sentence_list *notes, struct results *results);

#endif
