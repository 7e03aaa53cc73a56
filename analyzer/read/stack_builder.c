#include "read/stack_builder.h"

static uint32_t define_once(struct tables *tables, struct map *ids, uint64_t key,
                            struct vrt_record record)
{
    if (!map_get(ids, key))
        map_put(ids, key, tables_define(tables, &record));
    return (uint32_t)map_get(ids, key);
}

uint32_t stack_builder_frame(struct stack_builder *builder, struct vrt_frame frame)
{
    return define_once(builder->tables, &builder->frames, hash_bytes(&frame, sizeof frame),
                       (struct vrt_record){VRT_FRAME, .frame = frame});
}

uint32_t stack_builder_python_frame(struct stack_builder *builder, const char *file, uint32_t line,
                                    const char *function)
{
    struct vrt_frame frame = {
        .language = VRT_LANGUAGE_PYTHON,
        .function = tables_intern(builder->tables, function, strlen(function)),
        .file = tables_intern(builder->tables, file, strlen(file)),
        .line = line,
    };

    return stack_builder_frame(builder, frame);
}

uint32_t stack_builder_call(struct stack_builder *builder, uint32_t parent, uint32_t frame)
{
    struct vrt_stack stack = {frame, builder->tables->stacks.count - parent};

    return define_once(builder->tables, &builder->stacks, (uint64_t)parent << 32 | frame,
                       (struct vrt_record){VRT_STACK, .stack = stack});
}

void stack_builder_free(struct stack_builder *builder)
{
    map_free(&builder->frames);
    map_free(&builder->stacks);
}
