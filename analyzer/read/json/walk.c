#include "read/json/walk.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_parse.h>

#include "util/figure.h"

/* yajl keeps a string in memory until it ends. */
#define LONGEST_VALUE_MIB 16

struct walk {
    struct json_item item;
    json_visitor *visit;
    void *context;
    struct error *error;
    yajl_handle parser;
    const uint8_t *chunk, *counted; /* Line breaks are counted up to the second. */
    int64_t line;
    int64_t bytes_without_item;
};

static void count_lines(struct walk *walk, const uint8_t *end)
{
    for (; walk->counted < end; walk->counted++)
        walk->line += *walk->counted == '\n';
}

int64_t json_item_line(const struct json_item *item)
{
    struct walk *walk = (struct walk *)item;

    count_lines(walk, walk->chunk + yajl_get_bytes_consumed(walk->parser));
    return walk->line;
}

static int hand_over(struct walk *walk, enum json_item_kind kind, const void *text, size_t length)
{
    walk->item.kind = kind;
    walk->item.text = text;
    walk->item.length = length;
    walk->bytes_without_item = 0;
    return walk->visit(walk->context, &walk->item);
}

static int on_null(void *walk)
{
    return hand_over(walk, JSON_NULL, "", 0);
}

static int on_boolean(void *walk, int value)
{
    return hand_over(walk, JSON_NUMBER, value ? "1" : "0", 1);
}

static int on_number(void *walk, const char *text, size_t length)
{
    return hand_over(walk, JSON_NUMBER, text, length);
}

static int on_string(void *walk, const unsigned char *text, size_t length)
{
    return hand_over(walk, JSON_STRING, text, length);
}

static int on_key(void *context, const unsigned char *text, size_t length)
{
    struct json_item *item = context;

    length = length < JSON_KEY_BYTES ? length : JSON_KEY_BYTES - 1;
    memcpy(item->keys[item->depth], text, length);
    item->keys[item->depth][length] = '\0';
    return true;
}

static int begin(struct walk *walk, enum json_item_kind kind)
{
    if (walk->item.depth == JSON_DEEPEST)
        return error_set(
            walk->error,
            "nests its JSON over %d deep, which is the limit: check that it is the right file",
            JSON_DEEPEST);
    if (!hand_over(walk, kind, "", 0))
        return false;
    walk->item.keys[++walk->item.depth][0] = '\0';
    return true;
}

static int on_object(void *walk)
{
    return begin(walk, JSON_OBJECT);
}

static int on_array(void *walk)
{
    return begin(walk, JSON_ARRAY);
}

static int on_end(void *context)
{
    struct walk *walk = context;

    walk->item.depth--;
    return hand_over(walk, JSON_END, "", 0);
}

static bool parse_chunk(struct walk *walk, struct byte_source *source)
{
    walk->chunk = walk->counted = source->next;
    walk->bytes_without_item += (int64_t)byte_source_available(source);

    const yajl_status status =
        yajl_parse(walk->parser, source->next, byte_source_available(source));
    if (status == yajl_status_error)
        return error_set(walk->error,
                         "is not valid JSON on line %" PRId64 ": use the file as it was written",
                         json_item_line(&walk->item));
    if (walk->bytes_without_item > LONGEST_VALUE_MIB * MIB)
        return error_set(
            walk->error,
            "has a JSON value of over %d MiB, which is the limit: check that it is the right file",
            LONGEST_VALUE_MIB);
    count_lines(walk, source->end);
    source->next = source->end;
    return status == yajl_status_ok;
}

bool json_walk(struct byte_source *source, json_visitor *visit, void *context, struct error *error)
{
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_object,
        .yajl_map_key = on_key,
        .yajl_end_map = on_end,
        .yajl_start_array = on_array,
        .yajl_end_array = on_end,
    };
    struct walk walk = {.visit = visit, .context = context, .error = error, .line = 1};
    bool is_valid = true;

    walk.parser = yajl_alloc(&callbacks, NULL, &walk);
    /* Names may be in any encoding, and every output escapes them. */
    yajl_config(walk.parser, yajl_dont_validate_strings, 1);
    while (is_valid && byte_source_need(source, 1))
        is_valid = parse_chunk(&walk, source);
    yajl_free(walk.parser);
    if (is_valid && (source->problem || walk.item.depth))
        return error_set(error, "%s",
                         source->problem ? source->problem
                                         : "is JSON that was cut short: copy it again, or let the "
                                           "program finish writing it");
    return is_valid;
}

int64_t json_item_number(const struct json_item *item, int decimals, int64_t fallback)
{
    const size_t most_digits = 18;
    char text[64];
    long double value = 0;

    if (item->kind != JSON_NUMBER || item->length >= sizeof text)
        return fallback;

    /* Most are small whole numbers, for which strtold is slow. */
    size_t digits = 0;
    int64_t whole = 0;
    for (; digits < item->length && digits < most_digits && isdigit(item->text[digits]); digits++)
        whole = whole * 10 + (item->text[digits] - '0');
    if (digits == item->length && !decimals)
        return whole;
    memcpy(text, item->text, item->length);
    text[item->length] = '\0';
    for (value = strtold(text, NULL); decimals > 0; decimals--)
        value *= 10;
    return value > -0x1p62L && value < 0x1p62L ? (int64_t)(value + (value < 0 ? -0.5L : 0.5L))
                                               : fallback;
}

bool json_item_is(const struct json_item *item, const char *text)
{
    return item->length == strlen(text) && memcmp(item->text, text, item->length) == 0;
}

bool json_head_has_key(const uint8_t *head, size_t length, const char *key)
{
    char quoted[JSON_KEY_BYTES];
    size_t start = 0;

    while (start < length && isspace(head[start]))
        start++;
    snprintf(quoted, sizeof quoted, "\"%s\"", key);
    return start < length && (head[start] == '{' || head[start] == '[') &&
           memmem(head, length, quoted, strlen(quoted));
}
