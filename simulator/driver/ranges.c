#include "driver/ranges.h"

#include <search.h>
#include <stdlib.h>

static void *objects[OBJECT_KINDS];

/* Overlapping ranges compare as equal. Written without sums, which could overflow. */
static int compare_ranges(const void *left_key, const void *right_key)
{
    const struct range *left = left_key;
    const struct range *right = right_key;
    if (left->start < right->start)
        return right->start - left->start >= left->size ? -1 : 0;
    return left->start - right->start >= right->size;
}

static int compare_pointers(const void *left, const void *right)
{
    return ((uintptr_t)left > (uintptr_t)right) - ((uintptr_t)left < (uintptr_t)right);
}

void range_set_add(struct range_set *set, struct range *range)
{
    or_abort(tsearch(range, &set->root, compare_ranges));
}

void range_set_remove(struct range_set *set, const struct range *range)
{
    tdelete(range, &set->root, compare_ranges);
}

void *range_set_find(const struct range_set *set, uint64_t start, uint64_t size)
{
    struct range wanted = {start, size};
    void **found = size ? tfind(&wanted, &set->root, compare_ranges) : NULL;
    return found ? *found : NULL;
}

void *object_new(enum object_kind kind, size_t size)
{
    void *object = zeroed(size);
    or_abort(tsearch(object, &objects[kind], compare_pointers));
    return object;
}

bool object_is(enum object_kind kind, const void *handle)
{
    return tfind(handle, &objects[kind], compare_pointers);
}

void object_delete(enum object_kind kind, void *object)
{
    tdelete(object, &objects[kind], compare_pointers);
    free(object);
}
