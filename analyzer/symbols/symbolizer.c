/* PyTorch's libraries have up to a million symbols, and a trace asks about a few hundred addresses.
 * So the queries are sorted, and each symbol or unit looks for the queries that it covers. */
#include "symbols/symbolizer.h"

#include <libiberty/demangle.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/elf_file.h"
#include "symbols/source_lines.h"
#include "util/array.h"

struct finding {
    const char *function; /* From a symbol table. */
    bool has_unit;
    Dwarf_Die unit;
};

struct search {
    const struct symbol_query *queries;
    struct finding *findings;
    size_t count;
};

/* A return address may already belong to the next line, or the next function. */
static uint64_t call_address(const struct symbol_query *query)
{
    return query->return_address - 1;
}

static int compare_queries(const void *left, const void *right)
{
    return COMPARE(call_address(left), call_address(right));
}

static size_t first_query_from(const struct search *search, uint64_t address)
{
    size_t low = 0, high = search->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (call_address(&search->queries[middle]) < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool query_is_before(const struct search *search, size_t index, uint64_t end)
{
    return index < search->count && call_address(&search->queries[index]) < end;
}

static void search_symbol_table(struct search *search, Elf *elf, Elf_Data *table, size_t names)
{
    GElf_Sym symbol;

    for (int index = 0; gelf_getsym(table, index, &symbol); index++) {
        if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF)
            continue;
        for (size_t i = first_query_from(search, symbol.st_value);
             query_is_before(search, i, symbol.st_value + symbol.st_size); i++) {
            if (!search->findings[i].function)
                search->findings[i].function = elf_strptr(elf, names, symbol.st_name);
        }
    }
}

static void search_symbols(struct search *search, Elf *elf, GElf_Word table_type)
{
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && header.sh_type == table_type)
            search_symbol_table(search, elf, elf_getdata(section, NULL), header.sh_link);
    }
}

/* dwarf_addrdie would need .debug_aranges, which Clang leaves out. */
static void search_units(struct search *search, Dwarf *dwarf)
{
    Dwarf_CU *unit = NULL;
    Dwarf_Die root;

    while (dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &root, NULL) == 0) {
        Dwarf_Addr base, start, end;
        for (ptrdiff_t next = 0; (next = dwarf_ranges(&root, next, &base, &start, &end)) > 0;) {
            if (start == 0)
                continue; /* The linker discarded this code. */
            for (size_t i = first_query_from(search, start); query_is_before(search, i, end); i++) {
                search->findings[i].unit = root;
                search->findings[i].has_unit = true;
            }
        }
    }
}

static char *readable_name(const char *name)
{
    char *plain = string_format("%s", name ? name : "");

    /* Drop a symbol's version, and the suffix of a compiler's clone such as ".isra.0". */
    plain[strcspn(plain, ".@")] = '\0';
    char *demangled = cplus_demangle(plain, DMGL_AUTO | DMGL_ANSI);
    if (!demangled)
        return plain;
    free(plain);
    return demangled;
}

static void answer(const struct symbol_query *query, struct finding *finding,
                   symbol_callback *callback, void *context)
{
    struct source_place lines[SOURCE_MAX_INLINED] = {0};
    size_t count =
        finding->has_unit ? source_lines_find(&finding->unit, call_address(query), lines) : 1;

    /* DWARF gives a static C++ function no mangled name, and the table does. */
    if (finding->function) {
        lines[count - 1].function = finding->function;
        lines[count - 1].call = (Dwarf_Die){0};
    }
    for (struct source_place *line = lines; line < lines + count; line++) {
        if (!line->function && !line->file)
            continue;
        char path[PATH_MAX];
        bool relative = line->file && line->file[0] != '/' && line->folder && *line->folder == '/';
        snprintf(path, sizeof path, "%s%s%s", relative ? line->folder : "", relative ? "/" : "",
                 line->file ? line->file : "");
        char *scope = source_place_scope(line), *name = readable_name(line->function);
        char *function = string_format("%s%s", scope, name);
        callback(context, query->frame, &(struct symbol_answer){function, path, line->line});
        free(function);
        free(name);
        free(scope);
    }
}

bool symbolize(const char *path, const char *build_id, struct symbol_query *queries, size_t count,
               symbol_callback *callback, void *context)
{
    Elf *binary = elf_file_open(path, build_id);
    Dwarf *dwarf = binary ? dwarf_begin_elf(binary, DWARF_C_READ, NULL) : NULL;
    Elf *debug = dwarf ? NULL : elf_file_open_debug(binary, path, build_id);

    if (!binary && !debug)
        return false;
    if (debug)
        dwarf = dwarf_begin_elf(debug, DWARF_C_READ, NULL);

    qsort(queries, count, sizeof *queries, compare_queries);
    struct search search = {queries, memory_zeroed(count, sizeof(struct finding)), count};
    /* Of a function's aliases, the exported one is the name that people know. */
    search_symbols(&search, binary, SHT_DYNSYM);
    search_symbols(&search, binary, SHT_SYMTAB);
    search_symbols(&search, debug, SHT_SYMTAB);
    search_units(&search, dwarf);
    for (size_t i = 0; i < count; i++)
        answer(&queries[i], &search.findings[i], callback, context);

    free(search.findings);
    dwarf_end(dwarf);
    elf_end(debug);
    elf_end(binary);
    return true;
}
