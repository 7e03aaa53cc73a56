#include "symbols/source_lines.h"

#include <dwarf.h>
#include <stdbool.h>
#include <stdlib.h>

#include "util/memory.h"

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

static void name_function(Dwarf_Die *call, struct source_place *place)
{
    place->function = text_attribute(call, DW_AT_linkage_name);
    if (!place->function) {
        place->function = text_attribute(call, DW_AT_name);
        place->call = *call;
    }
}

static Dwarf_Die declaration_of(Dwarf_Die function)
{
    Dwarf_Attribute link;

    for (int depth = 0; depth < MAX_NESTING; depth++) {
        if (!(dwarf_attr(&function, DW_AT_abstract_origin, &link) ||
              dwarf_attr(&function, DW_AT_specification, &link)) ||
            !dwarf_formref_die(&link, &function))
            break;
    }
    return function;
}

/* Moves to the child that has the entry at or below it. Entries lie in the order of their tree, so
 * this skips most of the unit, where dwarf_getscopes_die would read it all. */
static bool descend(Dwarf_Die *scope, Dwarf_Off entry)
{
    Dwarf_Die next;

    if (dwarf_child(scope, scope) != 0)
        return false;
    while (dwarf_siblingof(scope, &next) == 0 && dwarf_dieoffset(&next) <= entry)
        *scope = next;
    return dwarf_dieoffset(scope) < entry;
}

char *source_place_scope(struct source_place *place)
{
    char *text = string_format("%s", "");
    Dwarf_Die scope;

    if (!place->call.addr)
        return text;

    Dwarf_Die declaration = declaration_of(place->call);
    if (!dwarf_diecu(&declaration, &scope, NULL, NULL))
        return text;
    for (int depth = 0; depth < MAX_NESTING && descend(&scope, dwarf_dieoffset(&declaration));
         depth++) {
        const int tag = dwarf_tag(&scope);
        const char *name = dwarf_diename(&scope);

        if (!name && (tag == DW_TAG_structure_type || tag == DW_TAG_class_type))
            name = "{lambda}";
        if (!name)
            continue;

        char *longer = string_format("%s%s::", text, name);
        free(text);
        text = longer;
    }
    return text;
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
        name_function(call, &lines[i]);
    }
    return chain.count;
}
