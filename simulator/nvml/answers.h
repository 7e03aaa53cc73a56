/* For calls whose answer is the same on every card. */
#ifndef SIMULATOR_NVML_ANSWERS_H
#define SIMULATOR_NVML_ANSWERS_H

#include "abi/nvml.h"
#include "common/services.h"

static inline nvmlReturn_t answer(nvmlDevice_t device, unsigned int *output, unsigned int value)
{
    TRY(nvmlDeviceGetIndex(device, output));
    *output = value;
    return NVML_SUCCESS;
}

/* As on a real card that lacks the feature. */
static inline nvmlReturn_t lacked_by(nvmlDevice_t device)
{
    unsigned int index;
    TRY(nvmlDeviceGetIndex(device, &index));
    return NVML_ERROR_NOT_SUPPORTED;
}

#endif
