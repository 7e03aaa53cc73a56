#include "read/snapshot/stacks.h"

#include "util/text.h"

void stack_importer_init(struct stack_importer *importer, const struct pickle *pickle,
                         struct tables *tables)
{
    *importer = (struct stack_importer){
        .pickle = pickle,
        .builder.tables = tables,
        .name_key = snapshot_key(tables, "name"),
        .file_key = snapshot_key(tables, "filename"),
        .line_key = snapshot_key(tables, "line"),
        .frame_of_dict = memory_zeroed(pickle->containers.count, sizeof(uint32_t)),
    };
}

void stack_importer_free(struct stack_importer *importer)
{
    map_free(&importer->lists);
    stack_builder_free(&importer->builder);
    free(importer->frame_of_dict);
}

/* A snapshot does not say. A Python script may have any name, but its frames always have a line. */
static bool is_python(const char *file, uint64_t line)
{
    static const char *const native[] = {".c",   ".h",   ".cc",  ".cpp", ".cxx", ".hpp", ".cu",
                                         ".cuh", ".tcc", ".inc", ".inl", ".S",   ".s",   ".rs"};

    if (text_ends_with(file, ".py"))
        return true;
    for (size_t i = 0; i < COUNT_OF(native); i++) {
        if (text_ends_with(file, native[i]))
            return false;
    }
    return *file && line && !strstr(file, "/include/c++/");
}

/* PyTorch's recorder shows up in its own stacks. */
static bool is_recorder(const char *function)
{
    return text_starts_with(function, "torch::unwind::unwind") ||
           text_starts_with(function, "torch::CapturedTraceback::gather") ||
           strstr(function, "::gather_with_cpp(");
}

#define LEFT_OUT UINT32_MAX

static uint32_t import_frame(struct stack_importer *importer, pickle_value dict)
{
    const struct pickle *pickle = importer->pickle;
    struct tables *tables = importer->builder.tables;
    int64_t line = pickle_integer(pickle_get(pickle, dict, importer->line_key), 0);
    struct vrt_frame frame = {
        .function = pickle_string(pickle_get(pickle, dict, importer->name_key)),
        .file = pickle_string(pickle_get(pickle, dict, importer->file_key)),
        .line = line > 0 && line <= UINT32_MAX ? (uint64_t)line : 0,
    };
    const char *function = tables_string(tables, frame.function);

    if (strcmp(tables_string(tables, frame.file), "??") == 0)
        frame.file = 0;
    if (is_python(tables_string(tables, frame.file), frame.line))
        frame.language = VRT_LANGUAGE_PYTHON;
    else if (strcmp(function, VRT_CUT_NAME) == 0)
        frame.language = VRT_LANGUAGE_CUT;
    return is_recorder(function) ? LEFT_OUT : stack_builder_frame(&importer->builder, frame);
}

uint32_t stack_import(struct stack_importer *importer, pickle_value frames)
{
    struct pickle_list list = pickle_list_of(importer->pickle, frames);
    /* Equal lists share their cells, so the place of those identifies the stack. */
    uint64_t key = (uint64_t)(list.items - importer->pickle->cells.items) << 32 | list.count;
    uint64_t found = map_get(&importer->lists, key);
    uint32_t stack = 0;

    if (found)
        return (uint32_t)(found - 1);
    for (size_t i = list.count; i-- > 0;) {
        if (pickle_type_of(list.items[i]) != PICKLE_DICT)
            continue;

        uint32_t *frame = &importer->frame_of_dict[pickle_content(list.items[i])];
        if (!*frame)
            *frame = import_frame(importer, list.items[i]);
        if (*frame != LEFT_OUT)
            stack = stack_builder_call(&importer->builder, stack, *frame);
    }
    map_put(&importer->lists, key, (uint64_t)stack + 1);
    return stack;
}
