/* What DWARF says about one instruction: its line, and the inlined calls that lead to it. */
#ifndef VRAMTRACE_SYMBOLS_SOURCE_LINES_H
#define VRAMTRACE_SYMBOLS_SOURCE_LINES_H

#include <elfutils/libdw.h>

#define SOURCE_MAX_INLINED 64

/* The strings belong to the Dwarf handle, and each may be NULL. */
struct source_place {
    const char *function; /* Mangled, where the language mangles. */
    const char *folder;   /* What `file` is relative to, if it is relative. */
    const char *file;
    unsigned line;
    Dwarf_Die call; /* Of the function, if its name is not mangled; or else zeros. */
};

/* Fills `lines`, innermost first, and returns how many there are: at least one. */
size_t source_lines_find(Dwarf_Die *unit, Dwarf_Addr address,
                         struct source_place lines[SOURCE_MAX_INLINED]);

/* "thrust::detail::storage<int>::" for a C++ function whose name is not mangled, as where it is
 * local to its file; or else "". The caller frees it. */
char *source_place_scope(struct source_place *place);

#endif
