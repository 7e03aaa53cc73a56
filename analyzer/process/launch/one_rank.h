/* --world-size: the program is one rank of a job whose other ranks do not run. */
#ifndef VRAMTRACE_PROCESS_LAUNCH_ONE_RANK_H
#define VRAMTRACE_PROCESS_LAUNCH_ONE_RANK_H

#include "process/launch/launch.h"

enum { LARGEST_WORLD = 1024 };

bool one_rank_check(const struct launch_settings *settings, const char *program,
                    struct error *error);

/* How many cards the rank's machine has, or what --gpus gave, which may be UNKNOWN. */
int64_t one_rank_machine_cards(const struct launch_settings *settings);

/* Sets what a launcher would. Does nothing without --world-size. */
bool one_rank_configure(const struct launch_settings *settings, struct error *error);

#endif
