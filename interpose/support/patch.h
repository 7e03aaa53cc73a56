/* Redirects a loaded library's calls by changing its tables of function pointers, never its code.
 *
 * Unlike exporting a function of the same name, this always knows the original, copes with mangled
 * names whose tail varies by version, and reaches functions that the library does not export. */
#ifndef VRAMTRACE_SUPPORT_PATCH_H
#define VRAMTRACE_SUPPORT_PATCH_H

#include "support/loader.h"

/* Stores the slot's function in `original`, and then the replacement in the slot. */
bool patch_slot(const struct module *module, void **slot, void *replacement, void **original);

/* Redirects the module's calls to the imported function that matches the shell pattern. */
bool patch_import(const struct module *module, const char *pattern, void *replacement,
                  void **original);

/* The whole name of that function, or NULL. */
const char *import_named(const struct module *module, const char *pattern);

/* The module's full symbol table, mapped from its file. */
struct symbol_table {
    uintptr_t bias;
    const uint8_t *file;
    size_t file_size;
    const Elf64_Sym *symbols;
    size_t count;
    const char *names;
    size_t names_size;
};

/* Leaves the table empty if the file is stripped, or is no longer the one that was loaded. */
void symbol_table_open(struct symbol_table *table, const struct module *module);
void symbol_table_close(struct symbol_table *table);

struct symbol {
    void *address; /* NULL if there is none. */
    size_t size;
    const char *name;
};

/* The first defined symbol that matches the shell pattern, other than a compiler's fragment of a
 * function, such as "name.cold". */
struct symbol symbol_table_find(const struct symbol_table *table, const char *pattern);

/* The slot of the virtual table that holds the function, or NULL. */
void **virtual_slot(struct symbol virtual_table, const void *function);

#endif
