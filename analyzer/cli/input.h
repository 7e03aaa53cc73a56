/* What every analysis command shares: its INPUT, and the options that choose from it. */
#ifndef VRAMTRACE_CLI_INPUT_H
#define VRAMTRACE_CLI_INPUT_H

#include "cli/options.h"
#include "read/trace.h"

struct input {
    const char *path;
    bool json;
    bool takes_logs;              /* Set by a command that can use a log's messages. */
    int64_t device, rank;         /* UNKNOWN means all. */
    word_list own;                /* The patterns of --own. */
    ARRAY(struct trace *) traces; /* At least one: those of the chosen rank, in order of rank. */
    size_t unreadable;            /* Files that were passed over with a warning. */
};

/* Parses the shared options and the command's own `options`, which may be NULL, and expects one
 * operand. Exits on bad usage. */
void input_parse(struct input *input, const struct command *command,
                 const struct option_spec *options, int argc, char **argv);

/* Likewise for any number of operands, which it leaves in argv and counts. */
int input_parse_options(struct input *input, const struct command *command,
                        const struct option_spec *options, int argc, char **argv);

/* Opens `path`. One unreadable file of several gets a warning, and the rest are still read. */
bool input_open(struct input *input, struct error *error);
void input_close(struct input *input);

/* Opens one of its files, for the caller to close. */
struct trace *input_open_file(const struct input *input, const char *path, struct error *error);

#endif
