/* What a program's device code says about its memory and its limits.
 *
 * A fat binary holds cubins and PTX for several architectures. A cubin is an ELF file, whose
 * .nv.info sections have the figures that `ptxas -v` prints. A compressed entry is left unread:
 * the runtime names its variables for us. Nothing here need be aligned. */
#include <elf.h>
#include <stdlib.h>
#include <string.h>

#include "driver/module.h"

#define FAT_BINARY_MAGIC "\x50\xed\x55\xba"
#define WRAPPER_MAGIC "\xb1\x43\x62\x46"

/* What nvcc hands to the runtime, as its fatbinary_section.h declares. */
struct wrapper {
    uint32_t magic, version;
    const char *fat_binary;
    const char *const *before_linking; /* In the version for separate compilation; ends in NULL. */
};

struct fat_header {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t size;
};

struct fat_entry {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t size;
    uint32_t unread[3];
    uint32_t architecture;
};

struct info_record {
    uint8_t format, attribute;
    uint16_t size; /* Of the words that follow, if the format has any. */
};

enum { WRAPPER_OF_LINKED_CODE = 2, ENTRY_CUBIN = 2 };
enum { FORMAT_WITH_WORDS = 4 };
enum { INFO_THREAD_BOUND = 0x05, INFO_STACK_BYTES = 0x12, INFO_REGISTERS = 0x2f };
enum { INFO_PARAMETER = 0x17, INFO_LARGE_PARAMETER = 0x45 };
enum { SYMBOL_IS_MANAGED = 0x04, SYMBOL_IS_KERNEL = 0x10 };
enum { OLDEST_IN_CUDA_13 = 75 };

#define READ(type, address)                  \
    ({                                       \
        type copy;                           \
        memcpy(&copy, address, sizeof copy); \
        copy;                                \
    })

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static int card_architecture(void)
{
    return settings_get()->profile->compute_major * 10 + settings_get()->profile->compute_minor;
}

static bool cubin_suits_card(int architecture)
{
    return architecture / 10 == card_architecture() / 10 && architecture <= card_architecture();
}

struct cubin {
    const char *bytes;
    Elf64_Ehdr header;
    Elf64_Shdr symbols;
    CUfunction *kernels; /* By the section of their code. */
};

static Elf64_Shdr section_at(const struct cubin *cubin, size_t index)
{
    return READ(Elf64_Shdr, cubin->bytes + cubin->header.e_shoff + index * sizeof(Elf64_Shdr));
}

static const char *text_at(const struct cubin *cubin, size_t section, size_t offset)
{
    return cubin->bytes + section_at(cubin, section).sh_offset + offset;
}

static const char *section_name(const struct cubin *cubin, size_t index)
{
    return text_at(cubin, cubin->header.e_shstrndx, section_at(cubin, index).sh_name);
}

static Elf64_Sym symbol_at(const struct cubin *cubin, size_t index)
{
    return READ(Elf64_Sym, cubin->bytes + cubin->symbols.sh_offset + index * sizeof(Elf64_Sym));
}

static CUfunction kernel_in(const struct cubin *cubin, size_t section)
{
    return section < cubin->header.e_shnum ? cubin->kernels[section] : NULL;
}

static void read_symbols(CUmodule module, const struct cubin *cubin)
{
    for (size_t index = 0; index < cubin->symbols.sh_size / sizeof(Elf64_Sym); index++) {
        Elf64_Sym symbol = symbol_at(cubin, index);
        if (!symbol.st_size || symbol.st_shndx >= cubin->header.e_shnum)
            continue;
        const char *name = text_at(cubin, cubin->symbols.sh_link, symbol.st_name);
        const char *section = section_name(cubin, symbol.st_shndx);
        if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_other & SYMBOL_IS_KERNEL)
            cubin->kernels[symbol.st_shndx] = module_add_function(module, name);
        else if (starts_with(section, ".nv.global") || starts_with(section, ".nv.constant"))
            module_add_variable(module, name, symbol.st_size, symbol.st_other & SYMBOL_IS_MANAGED);
    }
}

static void add_parameter(CUfunction kernel, uint16_t number, uint16_t size)
{
    while (kernel->parameter_count <= number) {
        kernel->parameter_sizes =
            resized(kernel->parameter_sizes, (kernel->parameter_count + 1) * sizeof size);
        kernel->parameter_sizes[kernel->parameter_count++] = 0;
    }
    kernel->parameter_sizes[number] = size;
}

static void read_figure(const struct cubin *cubin, CUfunction kernel, unsigned attribute,
                        const uint32_t words[static 3])
{
    if (attribute == INFO_REGISTERS || attribute == INFO_STACK_BYTES)
        kernel = kernel_in(cubin, symbol_at(cubin, words[0]).st_shndx);
    if (!kernel)
        return;
    if (attribute == INFO_REGISTERS)
        kernel->registers = words[1];
    else if (attribute == INFO_THREAD_BOUND)
        kernel->thread_bound = words[0] * words[1] * words[2];
    else if (attribute == INFO_STACK_BYTES && words[1] != UINT32_MAX) /* Unknown, by recursion. */
        kernel->frame_bytes = words[1];
    else if (attribute == INFO_PARAMETER || attribute == INFO_LARGE_PARAMETER)
        add_parameter(kernel, words[1], attribute == INFO_PARAMETER ? words[2] >> 18 : words[2]);
}

static void read_info(const struct cubin *cubin, const Elf64_Shdr *section)
{
    const char *next = cubin->bytes + section->sh_offset;
    for (const char *end = next + section->sh_size; next < end;) {
        struct info_record record = READ(struct info_record, next);
        uint32_t words[3] = {0};
        next += sizeof record;
        if (record.format != FORMAT_WITH_WORDS)
            continue;
        memcpy(words, next, smaller(record.size, sizeof words));
        read_figure(cubin, kernel_in(cubin, section->sh_info), record.attribute, words);
        next += record.size;
    }
}

static int architecture_of_cubin(const char *bytes)
{
    Elf64_Ehdr header = READ(Elf64_Ehdr, bytes);
    return (int)(header.e_flags >> (header.e_ident[EI_ABIVERSION] >= 8 ? 8 : 0) & 0xff);
}

static void read_cubin(CUmodule module, const char *bytes)
{
    struct cubin cubin = {.bytes = bytes, .header = READ(Elf64_Ehdr, bytes)};
    size_t count = cubin.header.e_shnum;
    /* From compute capability 9.0 on, a kernel's section has the system's share too. */
    size_t reserved = architecture_of_cubin(bytes) >= 90 ? KIB : 0;
    for (size_t index = 0; index < count; index++) {
        if (section_at(&cubin, index).sh_type == SHT_SYMTAB)
            cubin.symbols = section_at(&cubin, index);
    }
    cubin.kernels = zeroed(count * sizeof(CUfunction));
    read_symbols(module, &cubin);
    for (size_t index = 0; index < count; index++) {
        Elf64_Shdr section = section_at(&cubin, index);
        CUfunction kernel = kernel_in(&cubin, section.sh_info);
        if (starts_with(section_name(&cubin, index), ".nv.info"))
            read_info(&cubin, &section);
        else if (kernel && starts_with(section_name(&cubin, index), ".nv.shared."))
            kernel->shared_bytes = larger(section.sh_size, reserved) - reserved;
    }
    free(cubin.kernels);
}

struct declaration {
    char name[256];
    size_t size;
};

/* Finds the next declaration such as ".local .align 4 .b8 depot[400];", and moves past it. */
static bool next_declaration(const char **text, const char *start, struct declaration *found)
{
    while ((*text = strstr(*text, start))) {
        char *rest;
        strtoul(*text + strlen(start), &rest, 10);
        *text = rest + strspn(rest, " \t");
        if (**text != '.' || !(*text)[1])
            continue;
        size_t bits = strtoul(*text + 2, &rest, 10);
        rest += strspn(rest, " \t");
        int length = (int)strcspn(rest, "[; =");
        snprintf(found->name, sizeof found->name, "%.*s", length, rest);
        found->size = saturating_product(
            bits / 8, rest[length] == '[' ? strtoull(rest + length + 1, NULL, 10) : 1);
        return true;
    }
    return false;
}

static void read_ptx(CUmodule module, const char *ptx)
{
    struct declaration found;
    for (const char *text = ptx; next_declaration(&text, ".global .align", &found);)
        module_add_variable(module, found.name, found.size, false);
    for (const char *text = ptx; next_declaration(&text, ".const .align", &found);)
        module_add_variable(module, found.name, found.size, false);
    for (const char *text = ptx; next_declaration(&text, ".local .align", &found);)
        module->frame_bytes = larger(module->frame_bytes, found.size);
}

/* A fat binary's newest cubin and PTX that are not too new for the card. */
struct choice {
    const char *cubin;
    int cubin_architecture, ptx_architecture;
};

static struct choice choose_in(const char *fat_binary)
{
    struct fat_header header = READ(struct fat_header, fat_binary);
    const char *next = fat_binary + header.header_size;
    struct choice choice = {0};
    for (const char *end = next + header.size; next < end;) {
        struct fat_entry entry = READ(struct fat_entry, next);
        int *newest =
            entry.kind == ENTRY_CUBIN ? &choice.cubin_architecture : &choice.ptx_architecture;
        if (entry.header_size < sizeof entry)
            break;
        if ((int)entry.architecture <= card_architecture() && (int)entry.architecture > *newest) {
            *newest = (int)entry.architecture;
            choice.cubin = entry.kind == ENTRY_CUBIN ? next + entry.header_size : choice.cubin;
        }
        next += entry.header_size + entry.size;
    }
    return choice;
}

/* The driver takes a cubin that suits the card, and else compiles PTX. CUB asks which architecture
 * that was, and fails on an answer that it was not built for. */
static void read_fat_binary(CUmodule module, const char *bytes)
{
    struct choice choice = choose_in(bytes);
    bool is_compiled = !cubin_suits_card(choice.cubin_architecture);
    module->architecture = is_compiled ? choice.ptx_architecture : choice.cubin_architecture;
    if (choice.cubin && starts_with(choice.cubin, ELFMAG))
        read_cubin(module, choice.cubin);
    /* An older card's cubin tells what the source declares, but not what the compiler would do. */
    for (CUfunction each = SLIST_FIRST(&module->functions); is_compiled && each;
         each = SLIST_NEXT(each, link))
        each->registers = 0;
}

/* Linked code has no PTX. For another card, the driver links that of its parts anew. */
static void read_wrapper(CUmodule module, struct wrapper wrapper)
{
    const char *const *part =
        wrapper.version == WRAPPER_OF_LINKED_CODE ? wrapper.before_linking : NULL;
    read_fat_binary(module, wrapper.fat_binary);
    for (; part && *part && !module->architecture; part++)
        module->architecture = choose_in(*part).ptx_architecture;
}

void image_read(CUmodule module, const void *image)
{
    if (starts_with(image, WRAPPER_MAGIC)) {
        read_wrapper(module, READ(struct wrapper, image));
    } else if (starts_with(image, FAT_BINARY_MAGIC)) {
        read_fat_binary(module, image);
    } else if (starts_with(image, ELFMAG)) {
        int architecture = architecture_of_cubin(image);
        module->architecture = cubin_suits_card(architecture) ? architecture : 0;
        module->is_complete = true;
        read_cubin(module, image);
    } else {
        module->architecture = card_architecture();
        read_ptx(module, image);
    }
    /* A build for CUDA 13 cannot have code for such a card, and is still of use to size a job. */
    if (!module->architecture && card_architecture() < OLDEST_IN_CUDA_13)
        module->architecture = OLDEST_IN_CUDA_13;
}

static bool is_whole(const char *image, size_t size)
{
    if (starts_with(image, ELFMAG) && size >= sizeof(Elf64_Ehdr)) {
        Elf64_Ehdr header = READ(Elf64_Ehdr, image);
        return header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr) <= size;
    }
    if (starts_with(image, FAT_BINARY_MAGIC) && size >= sizeof(struct fat_header)) {
        struct fat_header header = READ(struct fat_header, image);
        return header.header_size + header.size <= size;
    }
    return strstr(image, ".version");
}

CUresult image_from_file(char **image, const char *path)
{
    size_t size;
    *image = file_contents(path, &size);
    REQUIRE(*image, CUDA_ERROR_FILE_NOT_FOUND);
    if (is_whole(*image, size))
        return CUDA_SUCCESS;
    free(*image);
    return CUDA_ERROR_INVALID_IMAGE;
}
