/* A keeper in the user's words, and what lets go of its memory. */
#ifndef VRAMTRACE_ADVICE_KEEPING_H
#define VRAMTRACE_ADVICE_KEEPING_H

#include "analysis/keepers.h"

/* "meter.seen (list, 412 tensors)", or "total_loss, through its autograd graph". */
struct site_text keeper_text(const struct sites *sites, const struct share *share);

/* For a leak. The caller frees it. */
char *keeper_remedy(const struct sites *sites, const struct share *share);

#endif
