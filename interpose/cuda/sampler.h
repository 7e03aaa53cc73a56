/* Samples what no call reveals: the device's free memory, and each process's share of it.
 *
 * The program's own threads take the samples, between their calls. That needs no context of ours,
 * and keeps each sample in step with the allocations around it. */
#ifndef VRAMTRACE_CUDA_SAMPLER_H
#define VRAMTRACE_CUDA_SAMPLER_H

#include "cuda/devices.h"

/* The real free bytes, from the driver where that is safe, else from NVML. */
bool device_free_bytes(const struct device *device, uint64_t *bytes);

void sample_now(const struct device *device);

/* These two skip a sample that would cost too much of the time since the last one. */
void sample_after_growth(const struct device *device);
void sample_now_and_then(const struct device *device);

/* Records the event after a sample of the device, if any, and returns when both are on disk. */
struct vrt_record;
void record_oom(const struct device *device, struct vrt_record *event);

#endif
