#ifndef VRAMTRACE_RENDER_COMPARE_H
#define VRAMTRACE_RENDER_COMPARE_H

#include "analysis/sizing/comparison.h"
#include "render/json.h"
#include "util/terminal.h"

void print_comparison(const struct terminal *terminal, const struct comparison *comparison,
                      size_t most_sites);
void json_comparison_fields(struct json *json, const struct comparison *comparison);

/* "fixed", "scales: 12.5 MiB a sample" and the like. */
struct site_text trend_text(const struct comparison *comparison, const struct comparison_row *row);

#endif
