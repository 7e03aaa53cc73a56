/* Turns return addresses in a binary into function, file and line. */
#ifndef VRAMTRACE_SYMBOLS_SYMBOLIZER_H
#define VRAMTRACE_SYMBOLS_SYMBOLIZER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct symbol_query {
    uint64_t return_address; /* Less the module's load bias. */
    uint32_t frame;          /* Handed back with each answer. */
};

/* What is unknown is "" or 0. The strings last until the callback returns. */
struct symbol_answer {
    const char *function; /* Demangled, without parameters. */
    const char *file;
    unsigned line;
};

/* Called for each inlined call of a frame, innermost first, and never for an unknown address. */
typedef void symbol_callback(void *context, uint32_t frame, const struct symbol_answer *answer);

/* Answers all of a module's queries in one pass over its tables, and reorders them. Returns false
 * if no file with that build id is here. */
bool symbolize(const char *path, const char *build_id, struct symbol_query *queries, size_t count,
               symbol_callback *callback, void *context);

#endif
