#include "read/profile/rows.h"

#include "trace_encoding.h"

#define RUN_ROWS 65536

static int compare_keys(const struct row *first, const struct row *second)
{
    const int order = COMPARE(first->fields[0], second->fields[0]);

    return order ? order : COMPARE(first->fields[1], second->fields[1]);
}

static int by_key_and_place(const void *left, const void *right)
{
    const struct row *first = *(const struct row *const *)left;
    const struct row *second = *(const struct row *const *)right;
    const int order = compare_keys(first, second);

    return order ? order : COMPARE(first, second);
}

/* A byte that says which fields differ from the row before, and then those differences. */
static uint8_t *pack_row(uint8_t *out, const struct row *row, const struct row *before)
{
    uint8_t *changed = out++;

    *changed = 0;
    for (int i = 0; i < ROW_WIDTH; i++) {
        const uint64_t difference = (uint64_t)row->fields[i] - (uint64_t)before->fields[i];

        if (difference) {
            *changed |= (uint8_t)(1 << i);
            out = vrt_put_varint(out, vrt_zigzag(difference));
        }
    }
    return out;
}

static bool unpack_row(struct row_run *run)
{
    if (run->left.next == run->left.end)
        return false;
    for (unsigned changed = *run->left.next++; changed; changed &= changed - 1) {
        int64_t *field = &run->row.fields[__builtin_ctz(changed)];
        uint64_t difference = 0;

        vrt_take_varint(&run->left, &difference);
        *field = (int64_t)((uint64_t)*field + vrt_unzigzag(difference));
    }
    return true;
}

static void pack_run(struct rows *rows)
{
    ARRAY(const struct row *) sorted = {0};
    uint8_t *bytes =
        memory_resize(NULL, rows->unpacked.count, 1 + ROW_WIDTH * VRT_MAX_VARINT_BYTES);
    const struct row *before = &(const struct row){{0}};
    size_t length = 0;

    array_for_each (row, &rows->unpacked)
        array_push(&sorted, row);
    array_sort(&sorted, by_key_and_place);
    array_for_each (row, &sorted) {
        length = (size_t)(pack_row(bytes + length, *row, before) - bytes);
        before = *row;
    }
    bytes = memory_resize(bytes, length, 1);
    array_push(&rows->runs, (struct row_run){bytes, {bytes, bytes + length}, {{0}}});
    rows->unpacked.count = 0;
    array_free(&sorted);
}

void rows_add(struct rows *rows, struct row row)
{
    array_push(&rows->unpacked, row);
    rows->count++;
    if (rows->unpacked.count == RUN_ROWS)
        pack_run(rows);
}

/* Moves the last run of the order to its place. A file is nearly in order, so that is seldom far.
 */
static void settle_last(struct rows *rows)
{
    struct row_run *run = *array_last(&rows->order);
    size_t place = rows->order.count - 1;

    for (; place > 0; place--) {
        struct row_run *other = rows->order.items[place - 1];
        const int order = compare_keys(&run->row, &other->row);

        if (order < 0 || (order == 0 && run < other))
            break;
        rows->order.items[place] = other;
    }
    rows->order.items[place] = run;
}

void rows_rewind(struct rows *rows)
{
    if (rows->unpacked.count)
        pack_run(rows);
    array_free(&rows->unpacked);
    rows->order.count = 0;
    array_for_each (run, &rows->runs) {
        *run = (struct row_run){run->bytes, {run->bytes, run->left.end}, {{0}}};
        unpack_row(run);
        array_push(&rows->order, run);
        settle_last(rows);
    }
}

const struct row *rows_peek(const struct rows *rows)
{
    return rows->order.count ? &(*array_last(&rows->order))->row : NULL;
}

void rows_advance(struct rows *rows)
{
    if (unpack_row(*array_last(&rows->order)))
        settle_last(rows);
    else
        rows->order.count--;
}

void rows_free(struct rows *rows)
{
    array_for_each (run, &rows->runs)
        free(run->bytes);
    array_free(&rows->runs);
    array_free(&rows->order);
    array_free(&rows->unpacked);
}
