#include "read/json/walk.h"
#include "read/pickle/containers.h"
#include "util/figure.h"

/* JSON spells a frame out each time that a pickle would refer back to it, so equal dicts of up to
 * this many keys and values become one. */
#define MOST_SHARED_VALUES 8

struct json_parser {
    struct byte_source *source;
    struct tables *tables;
    struct error *error;
    struct container_builder builder;
    ARRAY(pickle_value) stack;
    struct {
        enum pickle_type type;
        size_t start; /* In the stack. */
    } open[JSON_DEEPEST];
    struct map small_dicts;
    uint64_t string_bytes;
};

static void push_string(struct json_parser *parser, const char *text, size_t length)
{
    const size_t known_strings = parser->tables->strings.count;
    const size_t kept = length < VRT_MAX_STRING_BYTES ? length : VRT_MAX_STRING_BYTES;
    const uint32_t id = tables_intern(parser->tables, text, kept);

    parser->string_bytes += id >= known_strings ? kept + STRING_OVERHEAD_BYTES : 0;
    array_push(&parser->stack, pickle_make(PICKLE_STRING, id));
}

static pickle_value close_container(struct json_parser *parser, int depth)
{
    const enum pickle_type type = parser->open[depth].type;
    const size_t count = parser->stack.count - parser->open[depth].start;
    pickle_value *values = parser->stack.items + parser->open[depth].start;
    const bool is_small = type == PICKLE_DICT && count <= MOST_SHARED_VALUES;
    const uint64_t key = is_small ? hash_bytes(values, count * sizeof *values) : 0;
    pickle_value container = is_small ? map_get(&parser->small_dicts, key) : 0;

    if (!container) {
        container = container_create(&parser->builder, type);
        container_append(&parser->builder, container, values, count);
        if (is_small)
            map_put(&parser->small_dicts, key, container);
    }
    parser->stack.count -= count;
    return container;
}

static pickle_value value_of_number(const struct json_item *item)
{
    const int64_t number = json_item_number(item, 0, INT64_MAX);
    const pickle_value value = pickle_make(PICKLE_INTEGER, (uint64_t)number);

    return pickle_integer(value, 0) == number ? value : PICKLE_OTHER;
}

static bool visit(void *context, const struct json_item *item)
{
    struct json_parser *parser = context;

    if (item->kind != JSON_END && item->depth && parser->open[item->depth - 1].type == PICKLE_DICT)
        push_string(parser, item->keys[item->depth], strlen(item->keys[item->depth]));
    if (item->kind == JSON_OBJECT || item->kind == JSON_ARRAY) {
        parser->open[item->depth].type = item->kind == JSON_OBJECT ? PICKLE_DICT : PICKLE_LIST;
        parser->open[item->depth].start = parser->stack.count;
    } else if (item->kind == JSON_STRING) {
        push_string(parser, item->text, item->length);
    } else {
        array_push(&parser->stack, item->kind == JSON_END ? close_container(parser, item->depth)
                                   : item->kind == JSON_NUMBER ? value_of_number(item)
                                                               : PICKLE_NONE);
    }
    return container_builder_is_within_limits(&parser->builder, parser->stack.count,
                                              parser->string_bytes + parser->small_dicts.capacity *
                                                                         sizeof(struct map_slot),
                                              parser->source, parser->error);
}

bool pickle_parse_json(struct pickle *pickle, struct byte_source *source, struct tables *tables,
                       struct error *error)
{
    struct json_parser parser = {source, tables, error, .builder.pickle = pickle};

    *pickle = (struct pickle){0};
    array_reserve(&pickle->cells, 1);
    array_reserve(&parser.stack, 1);

    const bool parsed = json_walk(source, visit, &parser, error);
    if (parsed && parser.stack.count)
        pickle->root = parser.stack.items[0];
    container_builder_free(&parser.builder);
    array_free(&parser.stack);
    map_free(&parser.small_dicts);
    return parsed;
}
