/* How a card is connected, which XLA asks for its cost model: PCIe 3 x16, and nothing else. */
#include <string.h>

#include "nvml/answers.h"

nvmlReturn_t nvmlDeviceGetCurrPcieLinkGeneration(nvmlDevice_t device, unsigned int *generation)
{
    return answer(device, generation, 3);
}

nvmlReturn_t nvmlDeviceGetCurrPcieLinkWidth(nvmlDevice_t device, unsigned int *width)
{
    return answer(device, width, 16);
}

nvmlReturn_t nvmlDeviceGetFieldValues(nvmlDevice_t device, int count, nvmlFieldValue_t *fields)
{
    unsigned int index;
    TRY(nvmlDeviceGetIndex(device, &index));
    REQUIRE(fields, NVML_ERROR_INVALID_ARGUMENT);
    for (nvmlFieldValue_t *field = fields; field < fields + count; field++) {
        bool is_known = field->fieldId == NVML_FI_DEV_NVLINK_LINK_COUNT;
        *field = (nvmlFieldValue_t){
            .fieldId = field->fieldId,
            .scopeId = field->scopeId,
            .valueType = NVML_VALUE_TYPE_UNSIGNED_INT,
            .nvmlReturn = is_known ? NVML_SUCCESS : NVML_ERROR_NOT_SUPPORTED,
        };
    }
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetNvLinkState(nvmlDevice_t device, UNUSED unsigned int link,
                                      UNUSED unsigned int *state)
{
    return lacked_by(device);
}

nvmlReturn_t nvmlDeviceGetP2PStatus(nvmlDevice_t device, nvmlDevice_t peer,
                                    nvmlGpuP2PCapsIndex_t means, nvmlGpuP2PStatus_t *status)
{
    unsigned int index;
    TRY(nvmlDeviceGetIndex(device, &index));
    TRY(nvmlDeviceGetIndex(peer, &index));
    REQUIRE(status, NVML_ERROR_INVALID_ARGUMENT);
    *status =
        means == NVML_P2P_CAPS_INDEX_NVLINK ? NVML_P2P_STATUS_NOT_SUPPORTED : NVML_P2P_STATUS_OK;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t device, UNUSED unsigned int *current,
                                  UNUSED unsigned int *pending)
{
    return lacked_by(device);
}

/* Zeros say that the card is in no fabric. PyTorch 2.13 takes an error here as fatal. */
nvmlReturn_t nvmlDeviceGetGpuFabricInfoV(nvmlDevice_t device, nvmlGpuFabricInfoV_t *fabric)
{
    size_t size = fabric ? fabric->version & 0xffffff : 0;
    unsigned int index;
    TRY(nvmlDeviceGetIndex(device, &index));
    REQUIRE(size > sizeof fabric->version, NVML_ERROR_INVALID_ARGUMENT);
    memset((char *)fabric + sizeof fabric->version, 0, size - sizeof fabric->version);
    return NVML_SUCCESS;
}
