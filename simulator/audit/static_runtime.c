/* nvcc and CMake link NVIDIA's runtime in statically, and it cannot start without private tables of
 * the driver. So each of its public functions, which the module's symbol table names, is
 * overwritten with a jump to ours. The file stays as it is. */
#include "audit/static_runtime.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lazy_jump.h"

static const char *const calls[] = {
#define CALL(name) #name,
#include "runtime/calls.def"
};

enum { CALL_COUNT = sizeof calls / sizeof *calls };

/* Our runtime is loaded at the first call: the loader cannot do it while it loads the module. */
static struct route {
    void *target;
    const char *library;
    const char *call;
} routes[2][CALL_COUNT];

__attribute__((used, visibility("hidden"))) void *find_target(struct route *route);

/* The name comes back to this auditor, which gives our file for it. */
void *find_target(struct route *route)
{
    void *library = dlmopen(LM_ID_BASE, route->library, RTLD_NOW);
    void *target = library ? dlsym(library, route->call) : NULL;
    if (!target) {
        dprintf(STDERR_FILENO, "vramtrace: cannot simulate %s: %s\n", route->call, dlerror());
        _exit(127);
    }
    __atomic_store_n(&route->target, target, __ATOMIC_RELEASE);
    return target;
}

DEFINE_LAZY_JUMP_ENTRY(first_call, find_target);

struct elf_file {
    const char *bytes;
    size_t size;
    const Elf64_Shdr *sections;
    size_t section_count;
};

struct symbols {
    const Elf64_Sym *begin, *end;
    const char *names;
    size_t names_size;
};

static bool has_bytes(const struct elf_file *file, size_t offset, size_t size)
{
    return offset <= file->size && size <= file->size - offset;
}

/* The loader does not read sections, so a module that runs may well have nonsense for them. */
static const Elf64_Shdr *find_section(const struct elf_file *file, unsigned type)
{
    for (size_t index = 0; index < file->section_count; index++) {
        const Elf64_Shdr *section = &file->sections[index];
        if (section->sh_type == type && has_bytes(file, section->sh_offset, section->sh_size))
            return section;
    }
    return NULL;
}

static struct symbols find_symbols(const struct elf_file *file, unsigned type)
{
    const Elf64_Shdr *table = find_section(file, type);
    const Elf64_Shdr *names =
        table && table->sh_link < file->section_count ? &file->sections[table->sh_link] : NULL;
    if (!names || !names->sh_size || !has_bytes(file, names->sh_offset, names->sh_size) ||
        file->bytes[names->sh_offset + names->sh_size - 1])
        return (struct symbols){0};
    const Elf64_Sym *begin = (const Elf64_Sym *)(file->bytes + table->sh_offset);
    return (struct symbols){begin, begin + table->sh_size / sizeof *begin,
                            file->bytes + names->sh_offset, names->sh_size};
}

static const char *name_of(const struct symbols *symbols, const Elf64_Sym *symbol)
{
    return symbol->st_name < symbols->names_size ? symbols->names + symbol->st_name : "";
}

static bool has_symbol(const struct symbols *symbols, const char *name, bool is_imported)
{
    for (const Elf64_Sym *symbol = symbols->begin; symbol < symbols->end; symbol++) {
        if ((symbol->st_shndx == SHN_UNDEF) == is_imported &&
            strcmp(name_of(symbols, symbol), name) == 0)
            return true;
    }
    return false;
}

/* A compiler pads a short function up to the next, whose start is aligned. */
static bool has_room(const struct symbols *symbols, const Elf64_Sym *function)
{
    if (function->st_size >= LAZY_JUMP_BYTES)
        return true;
    for (const Elf64_Sym *other = symbols->begin; other < symbols->end; other++) {
        if (other->st_value - function->st_value - 1 < LAZY_JUMP_BYTES - 1)
            return false;
    }
    return true;
}

static void overwrite(uintptr_t function, struct route *route)
{
    void *page = (void *)(function & -(uintptr_t)SYSTEM_PAGE_BYTES);
    size_t size = function + LAZY_JUMP_BYTES - (uintptr_t)page;
    if (mprotect(page, size, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return;
    lazy_jump_write((unsigned char *)function, &route->target);
    mprotect(page, size, PROT_READ | PROT_EXEC);
}

static void redirect_calls(uintptr_t base, const struct symbols *symbols)
{
    /* Each version is known by a call that the next one dropped. CUDA 11's is not simulated. */
    if (has_symbol(symbols, "cudaBindTexture", false))
        return;
    bool is_12 = has_symbol(symbols, "cudaGetDeviceProperties_v2", false);
    const char *library = is_12 ? "libcudart.so.12" : "libcudart.so.13";
    for (const Elf64_Sym *symbol = symbols->begin; symbol < symbols->end; symbol++) {
        const char *name = name_of(symbols, symbol);
        if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_shndx == SHN_UNDEF ||
            strncmp(name + strspn(name, "_"), "cuda", 4) != 0)
            continue;
        for (size_t index = 0; index < CALL_COUNT; index++) {
            struct route *route = &routes[is_12][index];
            if (strcmp(name, calls[index]) != 0 || !has_room(symbols, symbol))
                continue;
            if (!route->target)
                *route = (struct route){first_call, library, calls[index]};
            overwrite(base + symbol->st_value, route);
        }
    }
}

static void redirect_file(const struct link_map *module, struct elf_file file)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)file.bytes;
    if (file.size < sizeof *header ||
        !has_bytes(&file, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr)))
        return;
    file.sections = (const Elf64_Shdr *)(file.bytes + header->e_shoff);
    file.section_count = header->e_shnum;
    /* The file is another one if, for instance, the loader was run as a command. */
    const Elf64_Shdr *dynamic = find_section(&file, SHT_DYNAMIC);
    if (!dynamic || module->l_addr + dynamic->sh_addr != (uintptr_t)module->l_ld)
        return;
    /* Little else imports both of these, which spares reading a framework's million names. */
    struct symbols imports = find_symbols(&file, SHT_DYNSYM);
    if (!has_symbol(&imports, "dlvsym", true) || !has_symbol(&imports, "mkfifo", true))
        return;
    struct symbols symbols = find_symbols(&file, SHT_SYMTAB);
    redirect_calls(module->l_addr, &symbols);
}

void static_runtime_redirect(const struct link_map *module)
{
    struct stat status;
    int descriptor =
        open(*module->l_name ? module->l_name : "/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    size_t size = fstat(descriptor, &status) == 0 ? (size_t)status.st_size : 0;
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (bytes == MAP_FAILED)
        return;
    redirect_file(module, (struct elf_file){.bytes = bytes, .size = size});
    munmap(bytes, size);
}
