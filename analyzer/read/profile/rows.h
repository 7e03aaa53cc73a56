/* Rows of numbers that are added in any order and read back sorted, in a few bytes each. They are
 * sorted and packed a run at a time, and the runs are merged as they are read. */
#ifndef VRAMTRACE_READ_PROFILE_ROWS_H
#define VRAMTRACE_READ_PROFILE_ROWS_H

#include <stdbool.h>
#include <stdint.h>

#include "read/vrt_decode.h"
#include "util/array.h"

#define ROW_WIDTH 8

/* They are ordered by the first two, and then as they were added. */
struct row {
    int64_t fields[ROW_WIDTH];
};

struct row_run {
    uint8_t *bytes;
    struct byte_span left;
    struct row row; /* The last that was unpacked. */
};

/* A zeroed one is empty. */
struct rows {
    ARRAY(struct row) unpacked;
    ARRAY(struct row_run) runs;
    ARRAY(struct row_run *) order; /* The runs that have rows left, with the earliest last. */
    size_t count;
};

void rows_add(struct rows *rows, struct row row);
void rows_rewind(struct rows *rows); /* Also before the first reading. */

/* The next row, or NULL. It is valid until rows_advance. */
const struct row *rows_peek(const struct rows *rows);
void rows_advance(struct rows *rows);
void rows_free(struct rows *rows);

#endif
