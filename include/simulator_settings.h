/* The environment variables through which `vramtrace run`, or a user, configures the simulated
 * GPU. docs/simulator.md describes them. */
#ifndef VRAMTRACE_SIMULATOR_SETTINGS_H
#define VRAMTRACE_SIMULATOR_SETTINGS_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define SIMULATOR_FOLDER "simulator"
#define SIMULATOR_AUDIT_LIBRARY "libvramtrace-audit.so"
#define SIMULATOR_SMI "nvidia-smi"

#define SIMULATOR_ENV_GPU "VRAMTRACE_SIM_GPU"
#define SIMULATOR_ENV_GPUS "VRAMTRACE_SIM_GPUS"
#define SIMULATOR_ENV_CAPACITY "VRAMTRACE_SIM_CAPACITY"
#define SIMULATOR_ENV_CONTEXT "VRAMTRACE_SIM_CONTEXT"
#define SIMULATOR_ENV_KERNEL "VRAMTRACE_SIM_KERNEL"
#define SIMULATOR_ENV_STATE "VRAMTRACE_SIM_STATE"
#define SIMULATOR_ENV_NVML "VRAMTRACE_SIM_NVML"
/* `run --world-size` sets these three. */
#define SIMULATOR_ENV_WORLD "VRAMTRACE_SIM_WORLD"
#define SIMULATOR_ENV_RANK "VRAMTRACE_SIM_RANK"
#define SIMULATOR_ENV_RANK_PROBE "VRAMTRACE_SIM_RANK_PROBE"

#define SIMULATOR_DEFAULT_GPU "t4"
#define SIMULATOR_NVML_MISSING "missing"
#define SIMULATOR_NVML_FOREIGN_PIDS "foreign-pids"
#define SIMULATOR_NVML_CONTAINER "container"
#define SIMULATOR_NVML_GRAPHICS "graphics"
#define SIMULATOR_NVML_RESERVE "reserve"
#define SIMULATOR_NVML_SLOW "slow"

#define SIMULATOR_MOST_GPUS 16

/* The tracer exports this, so that what the simulated GPU says of a run stays with its trace. */
void vramtrace_note(const char *text);

static inline bool simulator_runs_one_rank(void)
{
    return getenv(SIMULATOR_ENV_WORLD) != NULL;
}

/* The setting is a list, and no mode's name is part of another's. */
static inline bool simulator_nvml_is(const char *mode)
{
    const char *modes = getenv(SIMULATOR_ENV_NVML);

    return modes && strstr(modes, mode);
}

#endif
