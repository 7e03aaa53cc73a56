/* A moment's blocks by the part of a model that they are for, with repeated layers folded. */
#ifndef VRAMTRACE_ANALYSIS_MODULES_H
#define VRAMTRACE_ANALYSIS_MODULES_H

#include "analysis/holders.h"

struct module_row {
    struct holder holder;
    char *path;          /* As module_text gives it, with * for the numbers that differ; or NULL. */
    int64_t layers;      /* That were folded into it. */
    int64_t most, least; /* Bytes in one of those. */
};

typedef ARRAY(struct module_row) module_row_list;

/* A row for each category in each part, largest first. A part is a module directly inside one of
 * a list of layers, such as layers.17.mlp, with all that is inside it. With `sums_up_state`,
 * weights, gradients and an optimizer's state have one row for each model. */
module_row_list module_rows_of(const struct moment *moment, struct sites *sites, enum term term,
                               bool sums_up_state, holding_filter *wanted, const void *context);
void module_rows_free(module_row_list *rows);

#endif
