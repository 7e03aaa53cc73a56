/* The environment variables through which `vramtrace run`, or a user, configures the simulated
 * GPU. docs/simulator.md describes them. */
#ifndef VRAMTRACE_SIMULATOR_SETTINGS_H
#define VRAMTRACE_SIMULATOR_SETTINGS_H

#define SIMULATOR_FOLDER "simulator"
#define SIMULATOR_AUDIT_LIBRARY "libvramtrace-audit.so"

#define SIMULATOR_ENV_GPU "VRAMTRACE_SIM_GPU"
#define SIMULATOR_ENV_GPUS "VRAMTRACE_SIM_GPUS"
#define SIMULATOR_ENV_CAPACITY "VRAMTRACE_SIM_CAPACITY"
#define SIMULATOR_ENV_CONTEXT "VRAMTRACE_SIM_CONTEXT"
#define SIMULATOR_ENV_STATE "VRAMTRACE_SIM_STATE"
#define SIMULATOR_ENV_NVML "VRAMTRACE_SIM_NVML"

#define SIMULATOR_DEFAULT_GPU "t4"
#define SIMULATOR_NVML_MISSING "missing"
#define SIMULATOR_NVML_FOREIGN_PIDS "foreign-pids"

#define SIMULATOR_MOST_GPUS 16

#endif
