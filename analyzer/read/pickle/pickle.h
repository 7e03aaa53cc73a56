/* Python's pickle format, protocols 2 to 5, for plain data alone. Nothing is imported, built or
 * called: a pickle that names code is refused.
 *
 * A snapshot has millions of small dicts with the same keys, and of lists with the same frames. So
 * a value is one word, strings are interned, and containers with equal contents share them. A dict
 * keeps its keys apart from its values for that reason. Containers may form cycles. */
#ifndef VRAMTRACE_READ_PICKLE_PICKLE_H
#define VRAMTRACE_READ_PICKLE_PICKLE_H

#include "read/byte_source.h"
#include "read/tables.h"

/* The type in the low bits, and above them a number, a string's id or a container's index. */
typedef uint64_t pickle_value;

enum pickle_type {
    PICKLE_NONE,    /* So is an absent item. */
    PICKLE_INTEGER, /* And booleans. */
    PICKLE_STRING,
    PICKLE_LIST, /* And tuples and sets. */
    PICKLE_DICT,
    PICKLE_OTHER, /* Floats, bytes, and integers beyond 60 bits. */
};

#define PICKLE_TYPE_BITS 3

struct pickle_container {
    uint32_t count;
    uint32_t items, keys; /* Where they start in `cells`. */
    uint32_t capacity;    /* 0 while the cells may be shared. */
};

struct pickle {
    pickle_value root;
    ARRAY(struct pickle_container) containers;
    ARRAY(pickle_value) cells;
    uint64_t item_count; /* Over all containers, as the file spelled them out. */
};

struct pickle_list {
    const pickle_value *items;
    size_t count;
};

/* Interns the strings in `tables`. The error's words follow the file's name. */
bool pickle_parse(struct pickle *pickle, struct byte_source *source, struct tables *tables,
                  struct error *error);
/* The same data, from JSON. */
bool pickle_parse_json(struct pickle *pickle, struct byte_source *source, struct tables *tables,
                       struct error *error);
void pickle_free(struct pickle *pickle);

static inline pickle_value pickle_make(enum pickle_type type, uint64_t content)
{
    return content << PICKLE_TYPE_BITS | type;
}

static inline enum pickle_type pickle_type_of(pickle_value value)
{
    return (enum pickle_type)(value & ((1 << PICKLE_TYPE_BITS) - 1));
}

static inline uint64_t pickle_content(pickle_value value)
{
    return value >> PICKLE_TYPE_BITS;
}

static inline int64_t pickle_integer(pickle_value value, int64_t fallback)
{
    return pickle_type_of(value) == PICKLE_INTEGER ? (int64_t)value >> PICKLE_TYPE_BITS : fallback;
}

/* The string's id in the tables, or that of "". */
static inline uint32_t pickle_string(pickle_value value)
{
    return pickle_type_of(value) == PICKLE_STRING ? (uint32_t)pickle_content(value) : 0;
}

/* Empty for anything but a list. */
struct pickle_list pickle_list_of(const struct pickle *pickle, pickle_value value);

/* None where `dict` lacks the key, or is no dict. */
pickle_value pickle_get(const struct pickle *pickle, pickle_value dict, pickle_value key);

#endif
