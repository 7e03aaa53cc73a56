/* What the other stand-ins need of the simulated driver and CUDA's API does not offer. Their real
 * counterparts ask the kernel's driver, or run a kernel. */
#ifndef SIMULATOR_SERVICES_H
#define SIMULATOR_SERVICES_H

#include "abi/cuda_driver_types.h"
#include "common/value_tracker.h"
#include "gpu_profiles.h"

enum {
    DRIVER_CUDA_VERSION = 13020,
    RUNTIME_VERSION = CUDA_MAJOR == 12 ? 12090 : DRIVER_CUDA_VERSION,
    CUBLAS_VERSION = CUDA_MAJOR == 12 ? 120900 : 130300,
    /* Nominal: programs divide by these, and they have no bearing on memory. */
    CORE_MEGAHERTZ = 1500,
    MEMORY_MEGAHERTZ = 5000,
    CARD_MOST_PROCESSES = 256,
    CARD_TEXT_SIZE = 48,
    /* The largest copy to the device whose contents are kept. */
    LARGEST_KEPT_COPY = 64 * 1024,
};

struct card_process {
    int pid;
    uint64_t bytes;
};

struct card_view {
    const struct gpu_profile *profile;
    char uuid[CARD_TEXT_SIZE];
    char bus_id[CARD_TEXT_SIZE];
    uint64_t capacity;
    uint64_t used;
    unsigned process_count;
    struct card_process processes[CARD_MOST_PROCESSES];
};

struct simulator_services {
    /* Counts cards as NVML does, whatever CUDA_VISIBLE_DEVICES says; 0 after a bad setting. */
    int (*card_count)(void);
    void (*view_card)(int card, struct card_view *view);
    /* Names a variable that the driver may not have found, since the code is compressed. */
    void (*declare_variable)(CUlibrary library, const char *name, size_t size);
    enum basis (*read_values)(void *to, CUdeviceptr from, size_t size);
    void (*write_values)(CUdeviceptr to, const void *from, size_t size, enum basis basis);
    /* A kernel has written there, or a graph will. */
    void (*lose_values)(CUdeviceptr start, size_t size, bool is_captured);
};

/* The tracer looks for this export to learn that the GPU is simulated. */
const char *vramtrace_simulated_gpu(void);
const struct simulator_services *vramtrace_simulator_services(void);

#endif
