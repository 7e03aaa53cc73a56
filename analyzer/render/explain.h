#ifndef VRAMTRACE_RENDER_EXPLAIN_H
#define VRAMTRACE_RENDER_EXPLAIN_H

#include "advice/explanation.h"
#include "render/json/writer.h"
#include "render/text/parts.h"

/* The fatal OOM, then those survived, then the headroom of devices that had none. */
void print_explanation(const struct text_view *view, const struct explanation *explanation);

/* Items of `ooms`, and of `headroom`. */
void json_explained_ooms(struct json *json, const struct explanation *explanation,
                         bool with_holders);
void json_headrooms(struct json *json, const struct explanation *explanation);

/* An OOM's cause, sizes and ledger. */
void json_diagnosis_fields(struct json *json, const struct oom_figures *figures,
                           const struct diagnosis *diagnosis);

#endif
