/* ONNX Runtime is stripped, and is both a library and a Python module, each with its own arenas.
 * Their virtual tables are found from the names that C++ keeps for typeid. */
#include <string.h>

#include "pools/adapters.h"
#include "pools/onnxruntime/arena.h"

#define PLAIN_ARENA "N11onnxruntime8BFCArenaE"
#define STREAM_AWARE_ARENA "N11onnxruntime19StreamAwareBFCArenaE"

static bool is_code(const struct module *module, uintptr_t address)
{
    for (size_t i = 0; i < module->header_count; i++) {
        const Elf64_Phdr *header = &module->headers[i];

        if (header->p_type == PT_LOAD && (header->p_flags & PF_X) &&
            address - module->bias - header->p_vaddr < header->p_memsz)
            return true;
    }
    return false;
}

/* A table begins with 0 and its type's description, whose second word is the type's name. Both lie
 * in the data that the loader protects once it has relocated it. */
static void **table_of(const struct module *module, const char *name)
{
    const Elf64_Phdr *data = module_segment(module, PT_GNU_RELRO);

    if (!data)
        return NULL;

    const uintptr_t *first = (const uintptr_t *)(module->bias + data->p_vaddr);
    const uintptr_t *end = first + data->p_memsz / sizeof *first;
    for (const uintptr_t *word = first; word + 2 < end; word++) {
        const uintptr_t *type = (const uintptr_t *)word[1];

        if (word[0] == 0 && type >= first && type + 1 < end && word[1] % sizeof *word == 0 &&
            is_code(module, word[2]) && module_contains(module, type[1]) &&
            module_contains(module, type[1] + strlen(name)) &&
            strcmp((const char *)type[1], name) == 0)
            return (void **)(word + 2);
    }
    return NULL;
}

/* An arena that is not hooked is found by the analyzer, which says that it is closed. */
static bool attach_to(const char *prefix)
{
    struct module module;

    if (!module_named(prefix, &module) || !loader_pin(module.path))
        return false;

    void **plain = table_of(&module, PLAIN_ARENA);
    void **stream_aware = table_of(&module, STREAM_AWARE_ARENA);
    if (plain && stream_aware)
        arena_hook(&module, plain, stream_aware);
    return true;
}

static bool attach(void)
{
    static bool has_library, has_python_module;

    has_library = has_library || attach_to("libonnxruntime.so");
    has_python_module = has_python_module || attach_to("onnxruntime_pybind11_state");
    return has_library && has_python_module;
}

const struct adapter onnx_runtime_adapter = {.attach = attach, .waits_for_library = true};
