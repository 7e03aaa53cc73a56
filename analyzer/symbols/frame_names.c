#include "symbols/frame_names.h"

#include "symbols/symbolizer.h"
#include "util/text.h"

typedef ARRAY(struct symbol_query) query_list;

static uint32_t intern(struct tables *tables, const char *text)
{
    return tables_intern(tables, text, strnlen(text, VRT_MAX_STRING_BYTES));
}

static void define_symbol(void *context, uint32_t frame, const struct symbol_answer *answer)
{
    struct tables *tables = context;
    struct vrt_record record = {.kind = VRT_SYMBOL};

    record.symbol.frame = frame;
    record.symbol.function = intern(tables, answer->function);
    record.symbol.file = intern(tables, answer->file);
    record.symbol.line = answer->line;
    tables_define(tables, &record);
}

static void warn_of_missing(struct trace *trace, struct missing_binaries missing)
{
    const char *path = missing.first_path;
    const size_t count = missing.count;

    if (count == 1)
        trace_warn(trace, "%s is missing here or has changed, so its frames have no names.", path);
    else if (count > 1)
        trace_warn(trace,
                   "%zu binaries, among them %s, are missing here or have changed, so their frames "
                   "have no names.",
                   count, path_base_name(path));
}

struct missing_binaries frame_names_resolve(struct tables *tables, size_t first_frame)
{
    query_list *queries = memory_zeroed(tables->modules.count, sizeof *queries);
    struct missing_binaries missing = {0};

    for (size_t id = first_frame; id < tables->frames.count; id++) {
        const struct frame *frame = &tables->frames.items[id];

        if (frame->language == VRT_LANGUAGE_NATIVE && frame->module && !frame->function &&
            !frame->first_symbol)
            array_push(&queries[frame->module],
                       (struct symbol_query){frame->address, (uint32_t)id});
    }
    for (size_t id = 1; id < tables->modules.count; id++) {
        const char *path = tables_string(tables, tables->modules.items[id].path);
        const char *build_id = tables_string(tables, tables->modules.items[id].build_id);

        if (queries[id].count &&
            !symbolize(path, build_id, queries[id].items, queries[id].count, define_symbol,
                       tables) &&
            missing.count++ == 0)
            missing.first_path = path;
        array_free(&queries[id]);
    }
    free(queries);
    return missing;
}

void frame_names_complete(struct trace *trace)
{
    if (trace->tables.symbols.count == 1)
        warn_of_missing(trace, frame_names_resolve(&trace->tables, 1));
}
