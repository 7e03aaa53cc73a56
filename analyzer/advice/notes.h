/* What a reader must know before trusting a result, in sentences. The caller frees each list. */
#ifndef VRAMTRACE_ADVICE_NOTES_H
#define VRAMTRACE_ADVICE_NOTES_H

#include "analysis/sizing/comparison.h"
#include "analysis/sizing/prediction.h"
#include "util/sentences.h"

sentence_list notes_on_trace(struct results *results);

/* Leaves out that the run was stopped after some steps, since the answer of `fit` says so. */
sentence_list notes_on_trial(struct results *results);

/* No check can pass, because the input "is cut off or damaged" or the like; or NULL. */
const char *why_partial(const struct results *results);

/* In value_notes.c, and part of the above. The second is what `run` says by itself. */
void notes_add_on_values(sentence_list *notes, struct results *results);
void notes_add_on_assumed_values(sentence_list *notes, struct results *results);

/* In sizing_notes.c. */
sentence_list notes_on_replay(const struct replay *replay);
sentence_list notes_on_prediction(const struct prediction *prediction);
sentence_list notes_on_comparison(const struct comparison *comparison);

#endif
