/* A command lists its options once, and both parsing and --help follow from the list. */
#ifndef VRAMTRACE_CLI_OPTIONS_H
#define VRAMTRACE_CLI_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

#include "cli/commands.h"
#include "util/array.h"

typedef ARRAY(const char *) word_list;

/* Set one of the targets. An option that is not given leaves its target as it was. */
struct option_spec {
    const char *name;  /* Without the dashes. NULL ends the list. */
    const char *value; /* Its name in --help, such as SIZE. NULL for a flag. */
    const char *help;
    char letter;
    bool *flag;
    const char **text;
    int64_t *number; /* 0 or more. */
    int64_t *size;
    word_list *words; /* May be repeated. */
};

#define JSON_OPTION(target)                          \
    {                                                \
        "json", NULL, "Print JSON", .flag = (target) \
    }

enum operand_order {
    OPERANDS_ANYWHERE,
    OPERANDS_END_OPTIONS, /* They are another program's command line. */
};

/* Moves the operands to argv[0], argv[1]... with NULL after them, and returns how many there are.
 * Exits after --help or bad usage. */
int options_parse(const struct command *command, const struct option_spec *options,
                  enum operand_order order, int argc, char **argv);

/* Likewise for a command's own options, followed by some that several commands share. */
int options_parse_both(const struct command *command, const struct option_spec *own,
                       const struct option_spec *shared, enum operand_order order, int argc,
                       char **argv);

/* The rows that --top N allows. */
static inline size_t rows_for_top(int64_t top)
{
    return top ? (size_t)top : SIZE_MAX;
}

#endif
