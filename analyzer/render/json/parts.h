/* The pieces that the JSON views are made of. Those that end in `_fields` add to the open object.
 */
#ifndef VRAMTRACE_RENDER_JSON_PARTS_H
#define VRAMTRACE_RENDER_JSON_PARTS_H

#include "advice/advice.h"
#include "advice/notes.h"
#include "analysis/holders.h"
#include "analysis/keepers.h"
#include "render/json/writer.h"

void json_ledger(struct json *json, const char *key, const struct ledger *ledger);

void json_site_fields(struct json *json, struct sites *sites, uint32_t stack);
void json_site(struct json *json, const char *key, struct sites *sites, uint32_t stack);
void json_frames(struct json *json, const char *key, const struct tables *tables, uint32_t stack);

/* module_path, module_class, model_name, parameter, operator, shape and dtype. */
void json_label_fields(struct json *json, const struct labels *labels);

/* Null where no survey tells. */
void json_keepers(struct json *json, const char *key, struct sites *sites,
                  const share_list *shares);

void json_holders(struct json *json, const char *key, const struct moment *moment,
                  struct sites *sites, enum term term, enum grouping grouping);
void json_serving(struct json *json, const struct moment *moment, struct sites *sites);
void json_categories(struct json *json, const char *key, const int64_t *bytes);

/* `sites` may be NULL where no finding has a stack. */
void json_and_free_notes(struct json *json, const char *key, sentence_list notes);
void json_advice_fields(struct json *json, const struct advice *advice, struct sites *sites);

/* pid, rank and device. */
void json_identity_fields(struct json *json, const struct results *results, uint32_t device);

/* peak_footprint_bytes and mixed. */
void json_footprint_fields(struct json *json, int64_t peak_footprint, bool is_mixed);

/* An item of `processes`. */
void json_process(struct json *json, struct results *results);

#endif
