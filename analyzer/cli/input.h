/* What every analysis command shares: its INPUT, and the options that choose from it. */
#ifndef VRAMTRACE_CLI_INPUT_H
#define VRAMTRACE_CLI_INPUT_H

#include "cli/options.h"
#include "read/folder.h"
#include "read/trace.h"
#include "util/sentences.h"

struct input {
    const char *path;
    bool json;
    bool takes_logs;       /* Set by a command that can use a log's messages. */
    bool has_no_traces;    /* It is a folder of snapshots or profiles. */
    bool for_details;      /* Set by a command that goes on to details_of. */
    bool asks_for_keepers; /* Of a program that is still running. */
    int64_t device, rank;  /* UNKNOWN means all. */
    int64_t launch;        /* UNKNOWN means the only one. */
    word_list own;         /* The patterns of --own. */
    path_list files;       /* Of every rank, once they are listed. */
};

/* Parses the command's own `options` and those that choose from the input, and expects one
 * operand. Exits on bad usage. */
void input_parse(struct input *input, const struct command *command,
                 const struct option_spec *options, int argc, char **argv);

/* Likewise for any number of operands, which it leaves in argv and counts. */
int input_parse_options(struct input *input, const struct command *command,
                        const struct option_spec *options, int argc, char **argv);

/* Lists at least one file, all of one launch, or exits. */
void input_list(struct input *input);

/* Puts the files in order of rank, for which it has to open each. */
void input_sort(struct input *input);
void input_close(struct input *input);

/* Whether it has several processes to set side by side. */
bool input_is_job(const struct input *input);

enum opening { OPENING_DONE, OPENING_OTHER_RANK, OPENING_FAILED };

/* Opens one of its files, and names the native frames. Once that is done the caller closes it. */
enum opening input_open_file(const struct input *input, const char *path, struct trace **trace,
                             struct error *error);

/* Call with the reason for each file that failed to open. Warns of those, and fails where none was
 * opened. */
bool input_check_opened(const struct input *input, const sentence_list *unreadable, size_t opened,
                        struct error *error);

#endif
