#include "process/follow/named_tables.h"

#include "symbols/frame_names.h"

static uint32_t copy_string(struct tables *named, const struct tables *source, uint64_t id)
{
    const char *text = tables_string(source, id);

    return tables_intern(named, text, strlen(text));
}

static void copy_frame(struct tables *named, const struct tables *source)
{
    const size_t id = named->frames.count;
    struct frame frame = source->frames.items[id];
    uint32_t next = frame.first_symbol;

    frame.function = copy_string(named, source, frame.function);
    frame.file = copy_string(named, source, frame.file);
    frame.class_name = copy_string(named, source, frame.class_name);
    frame.first_symbol = frame.last_symbol = 0;
    array_push(&named->frames, frame);
    while (next) {
        const struct symbol *symbol = &source->symbols.items[next];
        struct vrt_symbol copy = {.frame = id, .line = symbol->line};

        copy.function = copy_string(named, source, symbol->function);
        copy.file = copy_string(named, source, symbol->file);
        tables_define(named, &(struct vrt_record){VRT_SYMBOL, .symbol = copy});
        next = symbol->next;
    }
}

void named_tables_update(struct tables *named, const struct tables *source)
{
    const size_t first_frame = named->frames.count;

    while (named->modules.count < source->modules.count) {
        struct vrt_module module = source->modules.items[named->modules.count];

        module.path = copy_string(named, source, module.path);
        module.build_id = copy_string(named, source, module.build_id);
        array_push(&named->modules, module);
    }
    while (named->frames.count < source->frames.count)
        copy_frame(named, source);
    while (named->stacks.count < source->stacks.count)
        array_push(&named->stacks, source->stacks.items[named->stacks.count]);
    if (named->frames.count > first_frame)
        frame_names_resolve(named, first_frame);
}
