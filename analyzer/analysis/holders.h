/* Who holds one term of a moment's ledger. */
#ifndef VRAMTRACE_ANALYSIS_HOLDERS_H
#define VRAMTRACE_ANALYSIS_HOLDERS_H

#include "analysis/labels.h"

/* Up to BY_OPERATOR they are the choices of --by. A line is a site without its node or library. */
enum grouping {
    BY_SITE,
    BY_MODEL,
    BY_STACK,
    BY_CATEGORY,
    BY_MODULE,
    BY_OPERATOR,
    BY_LINE,
    BY_LIBRARY,
    BY_MODEL_CALL,
    BY_MODULE_AND_CATEGORY,
    BY_STACK_AND_MODULE,
};

struct holder {
    int64_t bytes; /* Of the term. */
    int64_t live;  /* Of its blocks, which differs only for the stranded term. */
    int64_t requested, blocks;
    /* These describe its largest part. */
    const struct holding *example; /* For its labels. It lasts as long as the moment. */
    uint32_t stack;
    enum category category;
    bool is_private_pool;
    int64_t largest_part;
};

typedef ARRAY(struct holder) holder_list;

void holder_add(struct holder *holder, const struct holder *part);

/* Largest first. No byte is in two of them. */
holder_list holders_of(const struct moment *moment, struct sites *sites, enum term term,
                       enum grouping grouping);

/* As above, for the holdings that `wanted` accepts. */
typedef bool holding_filter(const struct holding *holding, const void *context);
holder_list holders_where(const struct moment *moment, struct sites *sites, enum term term,
                          enum grouping grouping, holding_filter *wanted, const void *context);

/* Such a holder has a row of its own, which goes by its category. */
bool holder_is_engines_part(struct sites *sites, const struct holder *holder);

const char *grouping_name(enum grouping grouping);
bool grouping_parse(const char *name, enum grouping *grouping);

#endif
