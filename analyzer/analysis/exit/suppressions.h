/* A file of patterns, which silence the leaks and bad frees that have a matching frame. */
#ifndef VRAMTRACE_ANALYSIS_EXIT_SUPPRESSIONS_H
#define VRAMTRACE_ANALYSIS_EXIT_SUPPRESSIONS_H

#include "read/tables.h"
#include "util/error.h"

enum fault { FAULT_LEAK, FAULT_FREE };

struct suppression {
    enum fault fault;
    char *pattern;
    int64_t line;
};

typedef ARRAY(struct suppression) suppression_list;

bool suppressions_read(suppression_list *suppressions, const char *path, struct error *error);
void suppressions_free(suppression_list *suppressions);

/* Sets `is_used` for each that matches, and returns whether any does. */
bool suppressions_match(const suppression_list *suppressions, enum fault fault,
                        const struct tables *tables, uint32_t stack, bool *is_used);

const char *fault_name(enum fault fault);

#endif
