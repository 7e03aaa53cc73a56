/* The sentences of a check at the exit. The caller frees each. */
#ifndef VRAMTRACE_ADVICE_EXIT_WORDS_H
#define VRAMTRACE_ADVICE_EXIT_WORDS_H

#include "analysis/exit/exit_check.h"

/* "1.02 GiB in 2 blocks never freed, and 3 bad frees"; NULL if there is neither. */
char *exit_totals_text(struct exit_totals totals);

/* What was wrong with the call, and what to do. */
char *bad_free_text(const struct vrt_bad_free *bad);

/* The check cannot pass, because the process "did not reach its exit" or the like; or NULL. It is
 * not to be freed. */
const char *why_exit_is_unseen(const struct results *results);

/* Those that bear on this check alone. */
sentence_list notes_on_exit(const struct exit_check *check);

#endif
