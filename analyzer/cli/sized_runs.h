/* The operands of `compare` and `predict`: several inputs, each perhaps as N=INPUT. */
#ifndef VRAMTRACE_CLI_SIZED_RUNS_H
#define VRAMTRACE_CLI_SIZED_RUNS_H

#include "analysis/sizing/sized_run.h"
#include "cli/input.h"

struct sized_runs {
    struct input options; /* The shared ones. It has no files. */
    size_t count;
    bool has_sizes; /* The runs are then in rising order of N. */
    struct sized_run runs[MOST_RUNS];
};

/* Both exit on bad usage or input. */
void sized_runs_parse(struct sized_runs *runs, const struct command *command,
                      const struct option_spec *options, int argc, char **argv);
void sized_runs_open(struct sized_runs *runs);
void sized_runs_close(struct sized_runs *runs);

#endif
