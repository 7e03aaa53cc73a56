/* Questions for the dynamic loader. They take its lock, so the caller must not hold the tracer's.
 */
#ifndef VRAMTRACE_SUPPORT_LOADER_H
#define VRAMTRACE_SUPPORT_LOADER_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

/* A loaded ELF file. Its pointers last until it is unloaded. */
struct module {
    const char *path; /* Empty for the program itself. */
    uintptr_t bias;
    const Elf64_Phdr *headers;
    size_t header_count;
};

/* Sanitizers call dlsym before they have set themselves up. */
#define BEFORE_SANITIZERS __attribute__((no_sanitize("address", "thread", "undefined")))

typedef void *(*dlsym_function)(void *handle, const char *name);

/* The dlsym that ours displaces. */
dlsym_function loader_real_dlsym(void);

/* Looks a symbol up past our hook, and leaves no error behind for the program's dlerror. */
void *loader_symbol(void *handle, const char *name);

/* A handle on a library that the program has loaded, which then stays loaded; or NULL. */
void *loader_pin(const char *name);

/* How many modules have been loaded so far, and unloaded. */
uint64_t loader_loads(void);
uint64_t loader_unloads(void);

bool module_containing(uintptr_t address, struct module *module);

/* Finds the module whose file name starts with the prefix, which may begin with "/folder/". */
bool module_named(const char *prefix, struct module *module);

/* In the order of loading. Returns false past the last. */
bool module_at(size_t index, struct module *module);

const char *module_file_name(const struct module *module);
bool module_contains(const struct module *module, uintptr_t address);

/* The module's first segment of a type such as PT_DYNAMIC, or NULL. */
const Elf64_Phdr *module_segment(const struct module *module, uint32_t type);

#endif
