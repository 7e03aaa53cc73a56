/* Turns a snapshot's lists of frames into the tables' tree of stacks. */
#ifndef VRAMTRACE_READ_SNAPSHOT_STACKS_H
#define VRAMTRACE_READ_SNAPSHOT_STACKS_H

#include "read/pickle/pickle.h"
#include "read/stack_builder.h"

struct stack_importer {
    const struct pickle *pickle;
    struct stack_builder builder;
    pickle_value name_key, file_key, line_key;
    struct map lists; /* The stack of each that has been seen, plus one. */
    uint32_t *frame_of_dict;
};

void stack_importer_init(struct stack_importer *importer, const struct pickle *pickle,
                         struct tables *tables);
uint32_t stack_import(struct stack_importer *importer, pickle_value frames);
void stack_importer_free(struct stack_importer *importer);

/* The value that `text` has as a dict's key. */
static inline pickle_value snapshot_key(struct tables *tables, const char *text)
{
    return pickle_make(PICKLE_STRING, tables_intern(tables, text, strlen(text)));
}

#endif
