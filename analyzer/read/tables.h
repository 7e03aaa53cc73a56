/* The definitions that events refer to. Each table is indexed by id, and item 0, which means
 * none, is zeroed. Every id inside a table or an event is valid: readers see to that. */
#ifndef VRAMTRACE_READ_TABLES_H
#define VRAMTRACE_READ_TABLES_H

#include <stdbool.h>
#include <stdint.h>

#include "read/probed.h"
#include "trace_format.h"
#include "util/array.h"
#include "util/command_line.h"
#include "util/map.h"

/* `function`, `file`, `path` and the like are ids of strings. */
struct frame {
    uint64_t address;
    uint32_t language, module, function, file, line, class_name;
    uint32_t first_symbol, last_symbol;
};

struct symbol {
    uint32_t function, file, line;
    uint32_t next; /* The function that this one was inlined into. */
};

struct stack {
    uint32_t frame, parent; /* A parent's id is below its child's. */
};

struct tables {
    ARRAY(char *) strings;                 /* They never move. String 0 is "". */
    ARRAY(struct vrt_property) properties; /* An `argument` has no value here, */
    struct command_line command;           /* so that it can be shown only from here. */
    ARRAY(struct vrt_module) modules;
    ARRAY(struct frame) frames;
    ARRAY(struct stack) stacks;
    ARRAY(struct symbol) symbols;
    ARRAY(struct vrt_thread) threads;
    ARRAY(struct vrt_device) devices; /* A capacity of 0 is unknown. */
    ARRAY(struct vrt_pool) pools;
    struct probed probed;
    struct map interned_strings;
};

void tables_init(struct tables *tables);
void tables_free(struct tables *tables);

/* Adds a string under the next id. `tables_intern` reuses the id of an equal one that it added. */
uint32_t tables_add_string(struct tables *tables, const char *text, size_t length);
uint32_t tables_intern(struct tables *tables, const char *text, size_t length);

/* Adds any other definition, and returns its id, or 0 if it refers to something undefined. */
uint32_t tables_define(struct tables *tables, const struct vrt_record *record);
void tables_set_property(struct tables *tables, const char *key, const char *value);
void tables_set_number(struct tables *tables, const char *key, uint64_t number);

static inline const char *tables_string(const struct tables *tables, uint64_t id)
{
    return tables->strings.items[id];
}

const char *tables_property(const struct tables *tables, const char *key); /* Or NULL. */
int64_t tables_number(const struct tables *tables, const char *key);       /* Or UNKNOWN. */

/* A function on a stack. Texts are "" and the line is 0 where they are unknown. */
struct location {
    const char *function, *file, *module;
    const char *class_name; /* Of a Python method. */
    uint64_t address;
    uint32_t line;
    bool is_python;
    bool is_cut; /* It is no function: frames are missing here. */
};

/* Walks a stack from the innermost call outwards, with inlined calls spelled out. */
struct stack_walk {
    const struct tables *tables;
    uint32_t stack, symbol;
};

static inline struct stack_walk stack_walk_begin(const struct tables *tables, uint64_t stack)
{
    return (struct stack_walk){tables, (uint32_t)stack, 0};
}

bool stack_walk_next(struct stack_walk *walk, struct location *location);

#endif
