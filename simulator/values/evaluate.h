/* Follows recipes, with the CPU's kernels. The caller does not hold the values' lock. */
#ifndef SIMULATOR_VALUES_EVALUATE_H
#define SIMULATOR_VALUES_EVALUATE_H

#include "values/value.h"

/* Settles the pieces, unless that is too much work. */
void evaluate_pieces(const struct pieces *pieces);

/* Answers the program's read of a span, with assumed values where there are no others. */
enum vrt_read_use evaluate_read(const struct pieces *pieces, struct range span,
                                const struct tensor *tensor, unsigned char *buffer);

struct count {
    int64_t number;
    enum vrt_read_use use;
};

/* How many results an operator such as nonzero has. False if that cannot be told. */
bool evaluate_count(struct recipe *recipe, struct count *count);

#endif
