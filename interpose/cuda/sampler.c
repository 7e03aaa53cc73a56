#include "cuda/sampler.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "cuda/capacity.h"
#include "cuda/capture.h"
#include "cuda/nvml.h"
#include "writer/recorder.h"

/* Sampling takes at most 1% of the time while memory grows, and 0.1% after that. */
#define GROWTH_PAUSE_FACTOR 100
#define STEADY_PAUSE_FACTOR 1000
#define STEADY_PAUSE_MICROSECONDS 1000000

static PER_PROCESS struct {
    _Atomic uint64_t after_growth;
    _Atomic uint64_t steady;
} earliest[MOST_DEVICES];

bool device_free_bytes(const struct device *device, uint64_t *bytes)
{
    size_t free_bytes;
    size_t total;

    if (current_ordinal() == device->ordinal && capture_forbid()) {
        CUresult result = DRIVER(cuMemGetInfo_v2, &free_bytes, &total);

        capture_allow();
        if (result == CUDA_SUCCESS) {
            *bytes = free_bytes;
            return true;
        }
    }
    nvml_prepare();
    return nvml_free_bytes(device, bytes);
}

/* In a container the pids are the host's, and then nothing says which entry is ours. */
static bool split_by_owner(const nvmlProcessInfo_t *processes, unsigned count,
                           struct vrt_sample *sample)
{
    uint64_t own = 0;
    uint64_t others = 0;
    bool found = false;

    for (unsigned i = 0; i < count; i++) {
        bool is_own = processes[i].pid == (unsigned)getpid();

        *(is_own ? &own : &others) += processes[i].usedGpuMemory;
        found |= is_own;
    }
    if (found) {
        sample->maybe_own = vrt_maybe(own);
        sample->maybe_others = vrt_maybe(others);
    }
    return found;
}

static void take_sample(const struct device *device, nvmlProcessInfo_t *processes)
{
    struct vrt_record event = {VRT_SAMPLE, .sample = {device->id, device->capacity}};
    uint64_t free_bytes;

    if (!device_free_bytes(device, &free_bytes))
        return;
    event.sample.free = capacity_free(free_bytes, device->real_capacity);

    unsigned count = processes ? nvml_processes(device, processes) : 0;
    if (!split_by_owner(processes, count, &event.sample))
        count = 0;
    recorder_lock();
    record_locked(&event);
    for (unsigned i = 0; i < count; i++) {
        if (processes[i].pid != (unsigned)getpid()) {
            record_locked(
                &(struct vrt_record){VRT_NEIGHBOUR, .neighbour = {device->id, processes[i].pid,
                                                                  processes[i].usedGpuMemory}});
        }
    }
    recorder_unlock();
}

void sample_now(const struct device *device)
{
    nvmlProcessInfo_t *processes = calloc(MOST_PROCESSES, sizeof *processes);

    nvml_prepare();

    uint64_t start = clock_microseconds();
    take_sample(device, processes);
    free(processes);

    uint64_t now = clock_microseconds();
    earliest[device->ordinal].after_growth = now + (now - start) * GROWTH_PAUSE_FACTOR;
    earliest[device->ordinal].steady =
        now + (now - start) * STEADY_PAUSE_FACTOR + STEADY_PAUSE_MICROSECONDS;
}

void sample_after_growth(const struct device *device)
{
    if (clock_microseconds() >= earliest[device->ordinal].after_growth)
        sample_now(device);
}

void sample_now_and_then(const struct device *device)
{
    if (clock_microseconds() >= earliest[device->ordinal].steady)
        sample_now(device);
}

void record_oom(const struct device *device, struct vrt_record *event)
{
    recorder_expect_oom();
    if (device)
        sample_now(device);
    record(event);
    recorder_flush();
}
