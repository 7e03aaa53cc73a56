/* What NVML knows of a device. It needs no context, and is no part of a stream capture. */
#ifndef VRAMTRACE_CUDA_NVML_H
#define VRAMTRACE_CUDA_NVML_H

#include "abi/nvml.h"
#include "cuda/devices.h"

#define MOST_PROCESSES 256

/* Loads NVML, the first time. That is slow, so it is kept out of the timed part of a sample. */
void nvml_prepare(void);

bool nvml_free_bytes(const struct device *device, uint64_t *bytes);

/* Fills in up to MOST_PROCESSES, and returns how many; 0 if the list is missing or not credible. */
unsigned nvml_processes(const struct device *device, nvmlProcessInfo_t *processes);

#endif
