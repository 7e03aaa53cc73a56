/* Growable arrays of any type. A zeroed one is empty, and growing one moves its items.
 * The macros evaluate `array` more than once. */
#ifndef VRAMTRACE_UTIL_ARRAY_H
#define VRAMTRACE_UTIL_ARRAY_H

#include <stdlib.h>
#include <string.h>

#include "util/memory.h"

#define COUNT_OF(table) (sizeof(table) / sizeof((table)[0]))

#define ARRAY(type)              \
    struct {                     \
        __typeof__(type) *items; \
        size_t count, capacity;  \
    }

#define array_item_size(array) sizeof(__typeof__(*(array)->items))

#define array_reserve(array, wanted) \
    ((array)->items =                \
         array_with_room((array)->items, &(array)->capacity, (wanted), array_item_size(array)))

#define array_push(array, ...)                               \
    do {                                                     \
        __typeof__(*(array)->items) pushed_ = (__VA_ARGS__); \
        array_reserve(array, (array)->count + 1);            \
        (array)->items[(array)->count++] = pushed_;          \
    } while (0)

#define array_insert(array, index, item)                               \
    do {                                                               \
        size_t place_ = (index);                                       \
        array_reserve(array, (array)->count + 1);                      \
        memmove((array)->items + place_ + 1, (array)->items + place_,  \
                ((array)->count++ - place_) * array_item_size(array)); \
        (array)->items[place_] = (item);                               \
    } while (0)

#define array_remove(array, index)                                     \
    do {                                                               \
        size_t place_ = (index);                                       \
        memmove((array)->items + place_, (array)->items + place_ + 1,  \
                (--(array)->count - place_) * array_item_size(array)); \
    } while (0)

/* Adds zeroed items until there are at least `wanted`. */
#define array_extend(array, wanted)                                                       \
    ((array)->items = array_extended((array)->items, &(array)->count, &(array)->capacity, \
                                     (wanted), array_item_size(array)))

/* Adds a zeroed item, and gives its address. */
#define array_add(array) (array_extend(array, (array)->count + 1), array_last(array))
#define array_last(array) (&(array)->items[(array)->count - 1])

#define array_sort(array, compare)                                                             \
    ((array)->count ? qsort((array)->items, (array)->count, array_item_size(array), (compare)) \
                    : (void)0)

#define array_free(array) (free((array)->items), memset((array), 0, sizeof *(array)))

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is being declared. */
#define array_for_each(item, array)                          \
    for (__typeof__(*(array)->items) *item = (array)->items; \
         item && item < (array)->items + (array)->count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* For qsort: negative, zero or positive. */
#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))

NEVER_NULL static inline void *array_with_room(void *items, size_t *capacity, size_t wanted,
                                               size_t item_size)
{
    if (items && wanted <= *capacity)
        return items;
    *capacity = wanted > 2 * *capacity ? wanted : 2 * *capacity;
    return memory_resize(items, *capacity, item_size);
}

NEVER_NULL static inline void *array_extended(void *items, size_t *count, size_t *capacity,
                                              size_t wanted, size_t item_size)
{
    char *bytes = array_with_room(items, capacity, wanted, item_size);

    if (wanted > *count) {
        memset(bytes + *count * item_size, 0, (wanted - *count) * item_size);
        *count = wanted;
    }
    return bytes;
}

#endif
