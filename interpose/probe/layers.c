#include "probe/layers.h"

#include <stdatomic.h>

#include "probe/looks.h"
#include "stack/python_stack.h"
#include "support/lock.h"
#include "support/table.h"
#include "writer/definitions.h"

/* Some modules are made for one call, such as a loss inside forward(), and never get a name. After
 * this many of a class, they count as the module that called them. */
#define MOST_UNNAMED 6
#define MOST_MODULES 100000

enum { CALL, MOVE, METHODS };

struct module_entry {
    const void *type;
    uint32_t layer, caller;
    bool is_named, has_run;
};

struct class_entry {
    uint32_t unnamed;
};

static const void *methods[METHODS];
static atomic_bool is_watching;

static PER_PROCESS struct table modules, classes;
static PER_PROCESS uint64_t
    namings; /* A program that makes models for ever has them share layers. */
static PER_PROCESS atomic_bool may_have_new_weights;

void layers_watch(const void *call_code, const void *move_code)
{
    methods[CALL] = call_code;
    methods[MOVE] = move_code;
    is_watching = true;
}

static uint32_t add_unnamed(const void *module, uint32_t caller)
{
    const void *type = python_type_of(module);
    struct class_entry *class =
        table_add_or_forget(&classes, (uintptr_t)type, sizeof *class, MOST_MODULES);

    const struct vrt_record record = {
        VRT_LAYER, .layer = {define_string(python_type_name(type)), .caller = caller}};

    if (!class || class->unnamed == MOST_UNNAMED)
        return caller ? caller : define_once(&record);

    struct module_entry *entry =
        modules.count < MOST_MODULES ? table_add(&modules, (uintptr_t)module, sizeof *entry) : NULL;
    const uint32_t layer = define(&record);
    if (entry)
        *entry = (struct module_entry){type, layer, .caller = caller};
    if (++class->unnamed <= MOST_UNNAMED / 2)
        look_want(LOOK_FOR_NAMES);
    return layer;
}

/* Nothing says when a module without a name has died, so its class and its caller are checked. */
static __attribute__((noinline)) uint32_t layer_of_unnamed(void)
{
    struct python_call calls[16];
    uint32_t layer = 0;

    for (size_t i = python_calls_of(methods, METHODS, calls, COUNT_OF(calls)); i-- > 0;) {
        const struct module_entry *entry = table_find(&modules, (uintptr_t)calls[i].self);

        if (entry && (entry->is_named ||
                      (entry->type == python_type_of(calls[i].self) && entry->caller == layer)))
            layer = entry->layer;
        else
            layer = add_unnamed(calls[i].self, layer);
    }
    return layer;
}

uint32_t layer_now(enum layer_use use)
{
    const bool is_allocating = use != LAYER_FOR_NODE;
    struct python_call call;

    if (!is_watching || !python_calls_of(methods, METHODS, &call, 1)) {
        if (is_allocating)
            atomic_store_explicit(&may_have_new_weights, true, memory_order_relaxed);
        return 0;
    }
    tracer_lock();

    struct module_entry *entry = table_find(&modules, (uintptr_t)call.self);
    uint32_t layer = entry && entry->is_named ? entry->layer : 0;

    if (is_allocating && call.method == MOVE)
        may_have_new_weights = true;
    else if (is_allocating && entry && !entry->has_run && may_have_new_weights)
        look_want(LOOK_FOR_NAMES);
    if (entry && is_allocating)
        entry->has_run = call.method == CALL;
    /* A model that is being put together is not worth a look. Its weights get their names later. */
    if (!layer && (call.method == CALL || use == LAYER_FOR_FAILURE))
        layer = layer_of_unnamed();
    tracer_unlock();
    return layer;
}

void layer_name(const void *module, const char *class_name, const char *path, const char *model)
{
    const void *type = python_type_of(module);
    struct module_entry *entry = table_add(&modules, (uintptr_t)module, sizeof *entry);
    struct class_entry *class = table_find(&classes, (uintptr_t)type);
    const struct vrt_record record = {
        VRT_LAYER, .layer = {define_string(class_name), define_string(path), define_string(model)}};
    const bool is_shared = ++namings > MOST_MODULES;
    const uint32_t layer = is_shared ? define_once(&record) : define(&record);

    if (!entry || !layer)
        return;
    if (!is_shared && entry->layer && entry->type == type)
        define(&(struct vrt_record){VRT_SAME_LAYER, .same_layer = {entry->layer, layer}});
    *entry = (struct module_entry){type, layer, .is_named = true, .has_run = entry->has_run};
    if (class)
        class->unnamed = 0;
}

uint32_t layer_of(const void *module)
{
    const struct module_entry *entry = module ? table_find(&modules, (uintptr_t)module) : NULL;

    return entry && entry->is_named ? entry->layer : 0;
}

void layer_forget(const void *module)
{
    void *entry = table_find(&modules, (uintptr_t)module);

    if (entry)
        table_remove(&modules, entry);
}

void layers_were_looked_at(void)
{
    may_have_new_weights = false;
}
