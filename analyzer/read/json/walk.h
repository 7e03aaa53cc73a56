/* Walks a JSON text value by value, in constant memory. yajl does the parsing. */
#ifndef VRAMTRACE_READ_JSON_WALK_H
#define VRAMTRACE_READ_JSON_WALK_H

#include "read/byte_source.h"
#include "util/error.h"

#define JSON_DEEPEST 64
#define JSON_KEY_BYTES 64 /* A longer key is cut. */

enum json_item_kind {
    JSON_OBJECT,
    JSON_ARRAY,
    JSON_END, /* Of either. */
    JSON_STRING,
    JSON_NUMBER, /* True and false are 1 and 0. */
    JSON_NULL,
};

struct json_item {
    enum json_item_kind kind;
    const char *text; /* Of a string or a number. It is not terminated. */
    size_t length;
    int depth; /* The containers around it. */
    /* keys[depth] is its own, and those before are its containers'. An array's items have "". */
    char keys[JSON_DEEPEST + 1][JSON_KEY_BYTES];
};

/* Returns false to stop, having set the error. */
typedef bool json_visitor(void *context, const struct json_item *item);

/* The error's words follow the file's name. */
bool json_walk(struct byte_source *source, json_visitor *visit, void *context, struct error *error);

/* For a visitor: the line of the file that the item is on. */
int64_t json_item_line(const struct json_item *item);

/* A number times ten to the `decimals`, rounded; or `fallback` if it is no number, or
 * beyond 2^62. */
int64_t json_item_number(const struct json_item *item, int decimals, int64_t fallback);

bool json_item_is(const struct json_item *item, const char *text);

/* Whether the head of a file starts an object or an array, and has the key. */
bool json_head_has_key(const uint8_t *head, size_t length, const char *key);

#endif
