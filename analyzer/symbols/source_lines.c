#include "symbols/source_lines.h"

#include <dwarf.h>
#include <stdbool.h>

#define MAX_NESTING 256

/* The function that holds an address, then the calls inlined into it, outermost first. */
struct call_chain {
    Dwarf_Die calls[SOURCE_MAX_INLINED];
    size_t count;
};

static bool may_hold_functions(int tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_class_type ||
           tag == DW_TAG_structure_type;
}

/* dwarf_getscopes would miss the functions that Clang nests in their namespace. */
static bool find_calls(Dwarf_Die *parent, Dwarf_Addr address, struct call_chain *chain, int depth)
{
    Dwarf_Die child;

    if (depth == MAX_NESTING || dwarf_child(parent, &child) != 0)
        return false;
    do {
        int tag = dwarf_tag(&child);
        bool is_call = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;

        if ((is_call || tag == DW_TAG_lexical_block) && dwarf_haspc(&child, address) == 1) {
            if (is_call && chain->count < SOURCE_MAX_INLINED)
                chain->calls[chain->count++] = child;
            find_calls(&child, address, chain, depth + 1);
            return true;
        }
        if (may_hold_functions(tag) && find_calls(&child, address, chain, depth + 1))
            return true;
    } while (dwarf_siblingof(&child, &child) == 0);
    return false;
}

static const char *text_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;

    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static const char *function_name(Dwarf_Die *call)
{
    const char *mangled = text_attribute(call, DW_AT_linkage_name);

    return mangled ? mangled : text_attribute(call, DW_AT_name);
}

static void find_call_site(Dwarf_Die *unit, Dwarf_Die *call, struct source_place *site)
{
    Dwarf_Attribute attribute;
    Dwarf_Files *files;
    Dwarf_Word file, line;
    size_t file_count;

    if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &file) == 0 &&
        dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line) == 0 &&
        dwarf_getsrcfiles(unit, &files, &file_count) == 0) {
        site->file = dwarf_filesrc(files, file, NULL, NULL);
        site->line = (unsigned)line;
    }
}

size_t source_lines_find(Dwarf_Die *unit, Dwarf_Addr address,
                         struct source_place lines[SOURCE_MAX_INLINED])
{
    struct call_chain chain = {.count = 0};
    const char *folder = text_attribute(unit, DW_AT_comp_dir);
    Dwarf_Line *row = dwarf_getsrc_die(unit, address);
    int line = 0;

    lines[0] = (struct source_place){.folder = folder};
    if (row && dwarf_lineno(row, &line) == 0) {
        lines[0].file = dwarf_linesrc(row, NULL, NULL);
        lines[0].line = (unsigned)line;
    }
    if (!find_calls(unit, address, &chain, 0) || chain.count == 0)
        return 1;

    for (size_t i = 0; i < chain.count; i++) {
        Dwarf_Die *call = &chain.calls[chain.count - 1 - i];
        if (i > 0) {
            lines[i] = (struct source_place){.folder = folder};
            find_call_site(unit, call + 1, &lines[i]);
        }
        lines[i].function = function_name(call);
    }
    return chain.count;
}
