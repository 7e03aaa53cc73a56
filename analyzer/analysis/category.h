/* What a block is for, from what the probe saw of it, or else inferred from the stack that made it
 * and from how its life ended. */
#ifndef VRAMTRACE_ANALYSIS_CATEGORY_H
#define VRAMTRACE_ANALYSIS_CATEGORY_H

#include "analysis/phases.h"

enum category {
    CATEGORY_WEIGHTS,
    CATEGORY_GRADIENTS,
    CATEGORY_OPTIMIZER,
    CATEGORY_ACTIVATIONS,
    CATEGORY_KV_CACHE,
    CATEGORY_TEMPORARIES,
    CATEGORY_WORKSPACE,
    CATEGORY_COMMUNICATION,
    CATEGORY_OTHER,
    CATEGORIES,
};

/* `interrupted` says that an OOM cut short the phase in which the block was made, so that its
 * lifetime shows the failure and not its purpose. */
enum category category_of(struct phases *phases, const struct block *block, bool interrupted);

const char *category_name(enum category category); /* optimizer state */
const char *category_key(enum category category);  /* optimizer_state */

#endif
