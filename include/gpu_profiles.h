/* The cards that can be simulated, or named in `--gpu`. docs/simulator.md gives each figure's
 * source. */
#ifndef VRAMTRACE_GPU_PROFILES_H
#define VRAMTRACE_GPU_PROFILES_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <strings.h>

struct gpu_profile {
    const char *name;
    const char *product;
    int compute_major;
    int compute_minor;
    int multiprocessors;
    int l2_cache_kib;
    int capacity_mib; /* What CUDA reports as the total: less than the size on the box. */
    int context_mib;  /* An estimate: a context, with the kernels that a training job loads. */
};

static inline const struct gpu_profile *gpu_profile_at(size_t index)
{
    static const struct gpu_profile profiles[] = {
        {"p100", "Tesla P100-PCIE-16GB", 6, 0, 56, 4096, 16281, 300},
        {"v100", "Tesla V100-SXM2-16GB", 7, 0, 80, 6144, 16160, 380},
        {"t4", "Tesla T4", 7, 5, 40, 4096, 15095, 140},
        {"l4", "NVIDIA L4", 8, 9, 58, 49152, 22491, 240},
        {"a10g", "NVIDIA A10G", 8, 6, 80, 6144, 22587, 310},
        {"a40", "NVIDIA A40", 8, 6, 84, 6144, 45416, 330},
        {"l40s", "NVIDIA L40S", 8, 9, 142, 98304, 45589, 500},
        {"a100-40gb", "NVIDIA A100-PCIE-40GB", 8, 0, 108, 40960, 40326, 510},
        {"a100-80gb", "NVIDIA A100-SXM4-80GB", 8, 0, 108, 40960, 81050, 510},
        {"h100", "NVIDIA H100 80GB HBM3", 9, 0, 132, 51200, 81079, 680},
        {"h200", "NVIDIA H200", 9, 0, 132, 61440, 143156, 680},
        {"b200", "NVIDIA B200", 10, 0, 148, 129536, 182631, 760},
        {"rtx3060", "NVIDIA GeForce RTX 3060", 8, 6, 28, 2304, 11938, 140},
        {"rtx3090", "NVIDIA GeForce RTX 3090", 8, 6, 82, 6144, 24259, 320},
        {"rtx4090", "NVIDIA GeForce RTX 4090", 8, 9, 128, 73728, 24084, 460},
        {"rtx5090", "NVIDIA GeForce RTX 5090", 12, 0, 170, 98304, 32109, 590},
    };
    return index < sizeof profiles / sizeof *profiles ? &profiles[index] : NULL;
}

static inline const struct gpu_profile *gpu_profile_find(const char *name)
{
    const struct gpu_profile *profile;
    for (size_t index = 0; (profile = gpu_profile_at(index)); index++) {
        if (strcasecmp(profile->name, name) == 0)
            break;
    }
    return profile;
}

static inline uint64_t gpu_profile_capacity_bytes(const struct gpu_profile *profile)
{
    return (uint64_t)profile->capacity_mib << 20;
}

static inline uint64_t gpu_profile_context_bytes(const struct gpu_profile *profile)
{
    return (uint64_t)profile->context_mib << 20;
}

enum { GPU_PROFILE_NAMES_SIZE = 256 };

/* Writes "p100, v100, ..." for an error message, and returns the buffer. */
static inline const char *gpu_profile_names(char buffer[static GPU_PROFILE_NAMES_SIZE])
{
    size_t length = 0;
    for (size_t index = 0; gpu_profile_at(index) && length < GPU_PROFILE_NAMES_SIZE; index++) {
        length += (size_t)snprintf(buffer + length, GPU_PROFILE_NAMES_SIZE - length, "%s%s",
                                   index ? ", " : "", gpu_profile_at(index)->name);
    }
    return buffer;
}

#endif
