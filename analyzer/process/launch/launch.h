/* One run of the user's program under the tracer, from the checks to the finished traces. */
#ifndef VRAMTRACE_PROCESS_LAUNCH_LAUNCH_H
#define VRAMTRACE_PROCESS_LAUNCH_LAUNCH_H

#include <stdint.h>

#include "process/launch/write_guard.h"
#include "read/folder.h"
#include "util/sentences.h"

/* A figure that the user left out is UNKNOWN. */
struct launch_settings {
    const char *output; /* NULL records nothing. */
    const char *gpu;    /* The profile to simulate, or NULL for the real GPU. */
    int64_t gpu_count, capacity, max_size, steps;
    int64_t world_size, rank; /* Of a job of which one rank is simulated. */
    bool force, keep_writes;
    bool awaits_plateau; /* `steps` is only the least: see step_limit.h. */
    bool secures_status; /* The caller must then end with `exit_status_finish`. */
    int program_output;  /* A descriptor, or -1 to share this process's streams. */
};

struct launch_result {
    int wait_status; /* 0 if it got through the steps, whatever came later. */
    bool reached_steps;
    bool is_one_rank;          /* Of a launch whose others have their own `vramtrace run`. */
    int interruption;          /* The signal that asked this process to end, or 0. */
    path_list traces;          /* Of the program and its children, not of other ranks. */
    size_t still_running;      /* How many of those are still being written. */
    sentence_list lost_traces; /* What became of those that should be there too. */
    struct write_guard guard;  /* Settled. The caller reports, discards and frees it. */
};

/* Whether the program and the GPU exist. Changes nothing. */
bool launch_check(const struct launch_settings *settings, const char *program, struct error *error);

/* False if the program was never started. */
bool launch_run(const struct launch_settings *settings, char *const *command,
                struct launch_result *result, struct error *error);

#endif
