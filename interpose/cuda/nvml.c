#include "cuda/nvml.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>

#include "support/loader.h"

struct nvml {
    __typeof__(nvmlDeviceGetHandleByUUID) *device_by_uuid;
    __typeof__(nvmlDeviceGetMemoryInfo) *memory;
    __typeof__(nvmlDeviceGetComputeRunningProcesses_v3) *processes;
};

static PER_PROCESS struct nvml nvml;
static PER_PROCESS atomic_bool was_tried;
static PER_PROCESS atomic_bool is_ready;

/* NVML counts its initializations, so ours outlives the program's nvmlShutdown. */
void nvml_prepare(void)
{
    if (was_tried || atomic_exchange(&was_tried, true))
        return;

    void *library = dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (!library) {
        dlerror();
        return;
    }

    __typeof__(nvmlInit_v2) *initialize = loader_symbol(library, "nvmlInit_v2");
    nvml = (struct nvml){
        loader_symbol(library, "nvmlDeviceGetHandleByUUID"),
        loader_symbol(library, "nvmlDeviceGetMemoryInfo"),
        loader_symbol(library, "nvmlDeviceGetComputeRunningProcesses_v3"),
    };
    is_ready = initialize && nvml.device_by_uuid && nvml.memory && initialize() == NVML_SUCCESS;
}

static bool find(const struct device *device, nvmlDevice_t *handle)
{
    char instance[sizeof device->uuid];

    if (!is_ready || !device->uuid[0])
        return false;
    if (nvml.device_by_uuid(device->uuid, handle) == NVML_SUCCESS)
        return true;
    snprintf(instance, sizeof instance, "MIG%s", device->uuid + sizeof "GPU" - 1);
    return nvml.device_by_uuid(instance, handle) == NVML_SUCCESS;
}

bool nvml_free_bytes(const struct device *device, uint64_t *bytes)
{
    nvmlDevice_t handle;
    nvmlMemory_t memory;

    if (!find(device, &handle) || nvml.memory(handle, &memory) != NVML_SUCCESS)
        return false;
    *bytes = memory.free;
    return true;
}

unsigned nvml_processes(const struct device *device, nvmlProcessInfo_t *processes)
{
    /* One driver wrote larger entries than it declared, so half of the buffer stays spare. */
    unsigned count = MOST_PROCESSES / 2;
    nvmlDevice_t handle;

    if (!find(device, &handle) || !nvml.processes ||
        nvml.processes(handle, &count, processes) != NVML_SUCCESS || count > MOST_PROCESSES / 2)
        return 0;
    for (unsigned i = 0; i < count; i++) {
        if (!processes[i].pid || processes[i].usedGpuMemory > device->real_capacity)
            return 0;
    }
    return count;
}
