#include "support/patch.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "processor.h"
#include "support/process.h"

/* The loader protects only the whole pages of the segment. */
static bool is_read_only(const struct module *module, uintptr_t page, uintptr_t page_size)
{
    const Elf64_Phdr *relro = module_segment(module, PT_GNU_RELRO);

    if (!relro)
        return false;

    uintptr_t start = module->bias + relro->p_vaddr;
    return page >= (start & -page_size) && page < ((start + relro->p_memsz) & -page_size);
}

static bool overwrite(const struct module *module, void **slot, void *value)
{
    uintptr_t page_size = (uintptr_t)getpagesize();
    uintptr_t page = (uintptr_t)slot & -page_size;
    bool read_only = is_read_only(module, page, page_size);

    if (mprotect((void *)page, page_size, PROT_READ | PROT_WRITE) != 0)
        return false;
    __atomic_store_n(slot, value, __ATOMIC_RELEASE);
    if (read_only)
        mprotect((void *)page, page_size, PROT_READ);
    return true;
}

bool patch_slot(const struct module *module, void **slot, void *replacement, void **original)
{
    if (!slot || !module_contains(module, (uintptr_t)slot))
        return false;
    if (*slot != replacement)
        *original = *slot;
    return overwrite(module, slot, replacement);
}

/* glibc has already added the load bias to the entries that are addresses. */
static uintptr_t dynamic_entry(const struct module *module, int64_t tag)
{
    const Elf64_Phdr *segment = module_segment(module, PT_DYNAMIC);

    if (!segment)
        return 0;
    for (const Elf64_Dyn *entry = (const Elf64_Dyn *)(module->bias + segment->p_vaddr);
         entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == tag)
            return entry->d_un.d_ptr;
    }
    return 0;
}

/* fnmatch is slow, and most names differ in their first few letters. */
static bool matches(const char *name, const char *pattern)
{
    size_t same = 0;

    while (name[same] && name[same] == pattern[same])
        same++;
    if (pattern[same] != '*' && pattern[same] != '[')
        return name[same] == pattern[same];
    return fnmatch(pattern + same, name + same, 0) == 0;
}

/* A slot that is bound lazily may still hold the loader's stub, which would undo the patch. */
static void *import_target(const struct module *module, const char *name)
{
    void *handle = loader_pin(module->path);
    void *global = loader_symbol(RTLD_DEFAULT, name);

    return global || !handle ? global : loader_symbol(handle, name);
}

struct import {
    void **slot;
    const char *name; /* NULL if there is none. */
};

static struct import find_import(const struct module *module, const char *pattern)
{
    static const int64_t lists[][2] = {{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}};
    const Elf64_Sym *symbols = (const Elf64_Sym *)dynamic_entry(module, DT_SYMTAB);
    const char *names = (const char *)dynamic_entry(module, DT_STRTAB);

    for (size_t list = 0; symbols && names && list < COUNT_OF(lists); list++) {
        const Elf64_Rela *relocations = (const Elf64_Rela *)dynamic_entry(module, lists[list][0]);
        size_t count = dynamic_entry(module, lists[list][1]) / sizeof *relocations;

        for (size_t i = 0; relocations && i < count; i++) {
            uint32_t type = ELF64_R_TYPE(relocations[i].r_info);
            if (type != RELOCATION_OF_CALL_SLOT && type != RELOCATION_OF_DATA_SLOT)
                continue;

            const char *name = names + symbols[ELF64_R_SYM(relocations[i].r_info)].st_name;
            if (matches(name, pattern))
                return (struct import){(void **)(module->bias + relocations[i].r_offset), name};
        }
    }
    return (struct import){0};
}

const char *import_named(const struct module *module, const char *pattern)
{
    return find_import(module, pattern).name;
}

bool patch_import(const struct module *module, const char *pattern, void *replacement,
                  void **original)
{
    const struct import import = find_import(module, pattern);
    void *target = import.name ? import_target(module, import.name) : NULL;

    if (!target)
        return false;
    *original = target;
    return overwrite(module, import.slot, replacement);
}

static bool file_holds(const struct symbol_table *table, uint64_t offset, uint64_t size)
{
    return offset <= table->file_size && size <= table->file_size - offset;
}

static void find_symbols(struct symbol_table *table, const struct module *module)
{
    const Elf64_Ehdr *elf = (const Elf64_Ehdr *)table->file;
    size_t headers_size = module->header_count * sizeof *module->headers;

    if (!file_holds(table, 0, sizeof *elf) || !file_holds(table, elf->e_phoff, headers_size) ||
        memcmp(table->file + elf->e_phoff, module->headers, headers_size) != 0 ||
        !file_holds(table, elf->e_shoff, elf->e_shnum * sizeof(Elf64_Shdr)))
        return;

    const Elf64_Shdr *sections = (const Elf64_Shdr *)(table->file + elf->e_shoff);
    for (const Elf64_Shdr *section = sections; section < sections + elf->e_shnum; section++) {
        if (section->sh_type != SHT_SYMTAB || section->sh_link >= elf->e_shnum)
            continue;

        const Elf64_Shdr *names = &sections[section->sh_link];
        if (!file_holds(table, section->sh_offset, section->sh_size) ||
            !file_holds(table, names->sh_offset, names->sh_size))
            return;
        table->symbols = (const Elf64_Sym *)(table->file + section->sh_offset);
        table->count = section->sh_size / sizeof *table->symbols;
        table->names = (const char *)table->file + names->sh_offset;
        table->names_size = names->sh_size;
    }
}

void symbol_table_open(struct symbol_table *table, const struct module *module)
{
    int descriptor = open(module->path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    void *file = MAP_FAILED;

    *table = (struct symbol_table){.bias = module->bias};
    if (descriptor < 0)
        return;
    if (fstat(descriptor, &status) == 0)
        file = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (file == MAP_FAILED)
        return;
    table->file = file;
    table->file_size = (size_t)status.st_size;
    find_symbols(table, module);
}

void symbol_table_close(struct symbol_table *table)
{
    if (table->file)
        munmap((void *)table->file, table->file_size);
}

struct symbol symbol_table_find(const struct symbol_table *table, const char *pattern)
{
    for (size_t i = 0; i < table->count; i++) {
        const Elf64_Sym *symbol = &table->symbols[i];
        if (symbol->st_shndx == SHN_UNDEF || symbol->st_name >= table->names_size)
            continue;

        const char *name = table->names + symbol->st_name;
        if (matches(name, pattern) && !strchr(name, '.'))
            return (struct symbol){(void *)(table->bias + symbol->st_value), symbol->st_size, name};
    }
    return (struct symbol){0};
}

void **virtual_slot(struct symbol virtual_table, const void *function)
{
    void **slots = virtual_table.address;

    for (size_t i = 0; function && i < virtual_table.size / sizeof *slots; i++) {
        if (slots[i] == function)
            return &slots[i];
    }
    return NULL;
}
