#ifndef VRAMTRACE_RENDER_EXIT_CHECK_H
#define VRAMTRACE_RENDER_EXIT_CHECK_H

#include "analysis/exit/exit_check.h"
#include "render/json/writer.h"
#include "render/text/parts.h"

void print_exit_check(const struct text_view *view, const struct exit_check *check);

/* One line that points to the check, if it would find anything. */
void print_exit_hint(const struct terminal *terminal, struct exit_totals faults, const char *input);
void print_exit_hint_of(const struct terminal *terminal, struct results *results,
                        const char *input);

/* Each adds one process's items to the open array of its name. */
void json_unfreed(struct json *json, const struct exit_check *check);
void json_bad_frees(struct json *json, const struct exit_check *check);
void json_kept_apart(struct json *json, const struct exit_check *check);
void json_caches(struct json *json, const struct exit_check *check);

void json_exit_totals(struct json *json, const char *key, struct exit_totals totals);

#endif
