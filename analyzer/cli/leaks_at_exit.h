#ifndef VRAMTRACE_CLI_LEAKS_AT_EXIT_H
#define VRAMTRACE_CLI_LEAKS_AT_EXIT_H

#include "cli/input.h"

/* `leaks --at-exit`, once its options are parsed. `suppressions` is a path, or NULL. Returns the
 * exit status. */
int run_leaks_at_exit(struct input *input, const char *suppressions, size_t rows, bool is_check);

#endif
