#include "support/loader.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>

#include "processor.h"

BEFORE_SANITIZERS dlsym_function loader_real_dlsym(void)
{
    static _Atomic dlsym_function cached;
    dlsym_function real = atomic_load_explicit(&cached, memory_order_relaxed);

    if (!real) {
        real = dlvsym(RTLD_NEXT, "dlsym", DLSYM_VERSION);
        atomic_store_explicit(&cached, real, memory_order_relaxed);
    }
    return real;
}

void *loader_symbol(void *handle, const char *name)
{
    void *address = loader_real_dlsym()(handle, name);

    if (!address)
        dlerror();
    return address;
}

void *loader_pin(const char *name)
{
    void *handle = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);

    if (!handle)
        dlerror();
    return handle;
}

static int copy_first(struct dl_phdr_info *info, size_t size, void *copy)
{
    (void)size;
    *(struct dl_phdr_info *)copy = *info;
    return 1;
}

uint64_t loader_loads(void)
{
    struct dl_phdr_info first = {0};

    dl_iterate_phdr(copy_first, &first);
    return first.dlpi_adds;
}

uint64_t loader_unloads(void)
{
    struct dl_phdr_info first = {0};

    dl_iterate_phdr(copy_first, &first);
    return first.dlpi_subs;
}

const char *module_file_name(const struct module *module)
{
    const char *slash = strrchr(module->path, '/');

    return slash ? slash + 1 : module->path;
}

bool module_contains(const struct module *module, uintptr_t address)
{
    for (size_t i = 0; i < module->header_count; i++) {
        const Elf64_Phdr *header = &module->headers[i];

        if (header->p_type == PT_LOAD && address - module->bias - header->p_vaddr < header->p_memsz)
            return true;
    }
    return false;
}

const Elf64_Phdr *module_segment(const struct module *module, uint32_t type)
{
    for (size_t i = 0; i < module->header_count; i++) {
        if (module->headers[i].p_type == type)
            return &module->headers[i];
    }
    return NULL;
}

struct search {
    const char *prefix; /* NULL to go by address. */
    uintptr_t address;
    struct module *module;
};

static int matches(struct dl_phdr_info *info, size_t size, void *argument)
{
    const struct search *search = argument;

    (void)size;
    *search->module =
        (struct module){info->dlpi_name, info->dlpi_addr, info->dlpi_phdr, info->dlpi_phnum};
    if (!search->prefix)
        return module_contains(search->module, search->address);
    if (*search->prefix == '/')
        return strstr(search->module->path, search->prefix) != NULL;
    return strncmp(module_file_name(search->module), search->prefix, strlen(search->prefix)) == 0;
}

bool module_containing(uintptr_t address, struct module *module)
{
    return dl_iterate_phdr(matches, &(struct search){.address = address, .module = module});
}

bool module_named(const char *prefix, struct module *module)
{
    return dl_iterate_phdr(matches, &(struct search){.prefix = prefix, .module = module});
}

struct countdown {
    size_t left;
    struct module *module;
};

static int count_down(struct dl_phdr_info *info, size_t size, void *argument)
{
    struct countdown *countdown = argument;

    (void)size;
    *countdown->module =
        (struct module){info->dlpi_name, info->dlpi_addr, info->dlpi_phdr, info->dlpi_phnum};
    return countdown->left-- == 0;
}

bool module_at(size_t index, struct module *module)
{
    return dl_iterate_phdr(count_down, &(struct countdown){index, module});
}
