#include "read/tables.h"

#include <inttypes.h>

#include <errno.h>

#include "util/figure.h"

void tables_init(struct tables *tables)
{
    *tables = (struct tables){0};
    tables_add_string(tables, "", 0);
    array_extend(&tables->properties, 1);
    array_extend(&tables->modules, 1);
    array_extend(&tables->frames, 1);
    array_extend(&tables->stacks, 1);
    array_extend(&tables->symbols, 1);
    array_extend(&tables->threads, 1);
    array_extend(&tables->devices, 1);
    array_extend(&tables->pools, 1);
    probed_init(&tables->probed);
}

void tables_free(struct tables *tables)
{
    array_for_each (text, &tables->strings)
        free(*text);
    array_free(&tables->strings);
    array_free(&tables->properties);
    command_line_free(&tables->command);
    array_free(&tables->modules);
    array_free(&tables->frames);
    array_free(&tables->stacks);
    array_free(&tables->symbols);
    array_free(&tables->threads);
    array_free(&tables->devices);
    array_free(&tables->pools);
    probed_free(&tables->probed);
    map_free(&tables->interned_strings);
}

uint32_t tables_add_string(struct tables *tables, const char *text, size_t length)
{
    array_push(&tables->strings, string_copy(text, length));
    return (uint32_t)tables->strings.count - 1;
}

uint32_t tables_intern(struct tables *tables, const char *text, size_t length)
{
    if (length == 0)
        return 0;

    uint64_t key = hash_bytes(text, length);
    uint32_t id = (uint32_t)map_get(&tables->interned_strings, key);
    if (!id) {
        id = tables_add_string(tables, text, length);
        map_put(&tables->interned_strings, key, id);
    }
    return id;
}

static bool are_strings(const struct tables *tables, uint64_t first, uint64_t second)
{
    return first < tables->strings.count && second < tables->strings.count;
}

/* Appends `item` if it is `valid`, and gives its id or 0. */
#define DEFINE_IF(valid, table, item) \
    ((valid) ? (*array_add(table) = (item), (uint32_t)(table)->count - 1) : 0)

static uint32_t define_property(struct tables *tables, struct vrt_property property)
{
    if (!are_strings(tables, property.key, property.value))
        return 0;
    /* The first release's tracer masked nothing. */
    if (strcmp(tables_string(tables, property.key), "argument") == 0) {
        command_line_add(&tables->command, tables_string(tables, property.value));
        property.value = 0;
    }
    return DEFINE_IF(true, &tables->properties, property);
}

static uint32_t define_frame(struct tables *tables, const struct vrt_frame *record)
{
    struct frame frame = {
        .address = record->address,
        .language = (uint32_t)record->language,
        .module = (uint32_t)record->module,
        .function = (uint32_t)record->function,
        .file = (uint32_t)record->file,
        .line = (uint32_t)record->line,
        .class_name = (uint32_t)record->class_name,
    };

    return DEFINE_IF(record->module < tables->modules.count &&
                         record->class_name < tables->strings.count &&
                         are_strings(tables, record->function, record->file),
                     &tables->frames, frame);
}

static uint32_t define_stack(struct tables *tables, const struct vrt_stack *record)
{
    uint64_t id = tables->stacks.count;
    struct stack stack = {(uint32_t)record->frame, (uint32_t)(id - record->parent_distance)};

    return DEFINE_IF(record->frame < tables->frames.count && record->parent_distance > 0 &&
                         record->parent_distance <= id,
                     &tables->stacks, stack);
}

static uint32_t define_symbol(struct tables *tables, const struct vrt_symbol *record)
{
    struct symbol symbol = {(uint32_t)record->function, (uint32_t)record->file,
                            (uint32_t)record->line, 0};
    uint32_t id = DEFINE_IF(record->frame > 0 && record->frame < tables->frames.count &&
                                are_strings(tables, record->function, record->file),
                            &tables->symbols, symbol);

    if (!id)
        return 0;

    struct frame *frame = &tables->frames.items[record->frame];
    if (frame->last_symbol)
        tables->symbols.items[frame->last_symbol].next = id;
    else
        frame->first_symbol = id;
    frame->last_symbol = id;
    return id;
}

uint32_t tables_define(struct tables *tables, const struct vrt_record *record)
{
    switch (record->kind) {
    case VRT_PROPERTY:
        return define_property(tables, record->property);
    case VRT_MODULE:
        return DEFINE_IF(are_strings(tables, record->module.path, record->module.build_id),
                         &tables->modules, record->module);
    case VRT_FRAME:
        return define_frame(tables, &record->frame);
    case VRT_STACK:
        return define_stack(tables, &record->stack);
    case VRT_SYMBOL:
        return define_symbol(tables, &record->symbol);
    case VRT_THREAD:
        return DEFINE_IF(are_strings(tables, record->thread_definition.name, 0), &tables->threads,
                         record->thread_definition);
    case VRT_DEVICE:
        return DEFINE_IF(are_strings(tables, record->device.uuid, record->device.name),
                         &tables->devices, record->device);
    case VRT_POOL:
        return DEFINE_IF(record->pool.device < tables->devices.count &&
                             are_strings(tables, record->pool.name, 0),
                         &tables->pools, record->pool);
    default:
        return record->kind >= VRT_LAYER && record->kind <= VRT_LAST_DEFINITION
                   ? probed_define(tables, record)
                   : 0;
    }
}

void tables_set_property(struct tables *tables, const char *key, const char *value)
{
    struct vrt_property property = {.key = tables_intern(tables, key, strlen(key))};

    property.value = tables_intern(tables, value, strlen(value));
    array_push(&tables->properties, property);
}

void tables_set_number(struct tables *tables, const char *key, uint64_t number)
{
    char *text = string_format("%" PRIu64, number);

    tables_set_property(tables, key, text);
    free(text);
}

const char *tables_property(const struct tables *tables, const char *key)
{
    for (size_t id = tables->properties.count - 1; id > 0; id--) {
        if (strcmp(tables_string(tables, tables->properties.items[id].key), key) == 0)
            return tables_string(tables, tables->properties.items[id].value);
    }
    return NULL;
}

int64_t tables_number(const struct tables *tables, const char *key)
{
    const char *text = tables_property(tables, key);
    char *end;

    if (!text)
        return UNKNOWN;
    errno = 0;

    long long number = strtoll(text, &end, 10);
    return errno || end == text || *end || number < 0 ? UNKNOWN : number;
}

bool stack_walk_next(struct stack_walk *walk, struct location *location)
{
    const struct tables *tables = walk->tables;

    if (!walk->stack)
        return false;

    const struct stack *stack = &tables->stacks.items[walk->stack];
    const struct frame *frame = &tables->frames.items[stack->frame];
    uint32_t symbol_id = walk->symbol ? walk->symbol : frame->first_symbol;
    struct symbol symbol = symbol_id
                               ? tables->symbols.items[symbol_id]
                               : (struct symbol){frame->function, frame->file, frame->line, 0};

    *location = (struct location){
        .function = tables_string(tables, symbol.function),
        .file = tables_string(tables, symbol.file),
        .module = tables_string(tables, tables->modules.items[frame->module].path),
        .class_name = tables_string(tables, frame->class_name),
        .address = frame->address,
        .line = symbol.line,
        .is_python = frame->language == VRT_LANGUAGE_PYTHON,
        .is_cut = frame->language == VRT_LANGUAGE_CUT,
    };
    walk->symbol = symbol.next;
    if (!walk->symbol)
        walk->stack = stack->parent;
    return true;
}
