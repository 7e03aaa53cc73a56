#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "common/launch_shape.h"
#include "driver/card.h"
#include "driver/values.h"

enum { ATTRIBUTE_COUNT = 149 };

/* The limits of a multiprocessor, by compute capability. */
struct architecture {
    int major, minor;
    int threads, blocks, shared_kib, shared_per_block_kib;
};

static const struct architecture architectures[] = {
    {6, 0, 2048, 32, 64, 48},   {7, 0, 2048, 32, 96, 96},    {7, 5, 1024, 16, 64, 64},
    {8, 0, 2048, 32, 164, 163}, {8, 6, 1536, 16, 100, 99},   {8, 9, 1536, 24, 100, 99},
    {9, 0, 2048, 32, 228, 227}, {10, 0, 2048, 32, 228, 227}, {12, 0, 1536, 24, 100, 99},
};

static int cards[SIMULATOR_MOST_GPUS];
static int device_count;
static int attributes[ATTRIBUTE_COUNT];

/* An attribute that is not named here is 0: a feature that the simulated GPU lacks. */
static void fill_attributes(const struct gpu_profile *profile)
{
    const struct architecture *limits = architectures;
    while (limits < &architectures[COUNT_OF(architectures) - 1] &&
           (limits->major != profile->compute_major || limits->minor != profile->compute_minor))
        limits++;
#define HAS(name, value) [CU_DEVICE_ATTRIBUTE_##name] = (value)
    const int values[ATTRIBUTE_COUNT] = {
        HAS(COMPUTE_CAPABILITY_MAJOR, profile->compute_major),
        HAS(COMPUTE_CAPABILITY_MINOR, profile->compute_minor),
        HAS(MULTIPROCESSOR_COUNT, profile->multiprocessors),
        HAS(L2_CACHE_SIZE, profile->l2_cache_kib * 1024),
        HAS(MAX_THREADS_PER_MULTIPROCESSOR, limits->threads),
        HAS(MAX_BLOCKS_PER_MULTIPROCESSOR, limits->blocks),
        HAS(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, limits->shared_kib * 1024),
        HAS(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, limits->shared_per_block_kib * 1024),
        HAS(RESERVED_SHARED_MEMORY_PER_BLOCK, limits->major >= 8 ? 1024 : 0),
        HAS(CLUSTER_LAUNCH, limits->major >= 9),
        HAS(MAX_THREADS_PER_BLOCK, MOST_BLOCK_THREADS),
        HAS(MAX_BLOCK_DIM_X, MOST_BLOCK_THREADS),
        HAS(MAX_BLOCK_DIM_Y, MOST_BLOCK_THREADS),
        HAS(MAX_BLOCK_DIM_Z, MOST_BLOCK_Z),
        HAS(MAX_GRID_DIM_X, MOST_GRID_X),
        HAS(MAX_GRID_DIM_Y, MOST_GRID_Y_AND_Z),
        HAS(MAX_GRID_DIM_Z, MOST_GRID_Y_AND_Z),
        HAS(MAX_SHARED_MEMORY_PER_BLOCK, 48 * 1024),
        HAS(TOTAL_CONSTANT_MEMORY, 64 * 1024),
        HAS(WARP_SIZE, 32),
        HAS(MAX_PITCH, INT_MAX),
        HAS(MAX_REGISTERS_PER_BLOCK, 65536),
        HAS(MAX_REGISTERS_PER_MULTIPROCESSOR, 65536),
        HAS(TEXTURE_ALIGNMENT, 512),
        HAS(TEXTURE_PITCH_ALIGNMENT, 32),
        /* Nominal: programs divide by these three, and they have no bearing on memory. */
        HAS(CLOCK_RATE, 1500000),
        HAS(MEMORY_CLOCK_RATE, 5000000),
        HAS(GLOBAL_MEMORY_BUS_WIDTH, 384),
        HAS(ASYNC_ENGINE_COUNT, 2),
        HAS(CAN_MAP_HOST_MEMORY, 1),
        HAS(CONCURRENT_KERNELS, 1),
        HAS(UNIFIED_ADDRESSING, 1),
        HAS(STREAM_PRIORITIES_SUPPORTED, 1),
        HAS(MANAGED_MEMORY, 1),
        HAS(CONCURRENT_MANAGED_ACCESS, 1),
        HAS(COOPERATIVE_LAUNCH, 1),
        HAS(HOST_REGISTER_SUPPORTED, 1),
        HAS(VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 1),
        HAS(HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED, 1),
        HAS(MEMORY_POOLS_SUPPORTED, 1),
        HAS(MEMPOOL_SUPPORTED_HANDLE_TYPES, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR),
        HAS(IPC_EVENT_SUPPORTED, 1),
    };
    memcpy(attributes, values, sizeof attributes);
}

/* An entry of CUDA_VISIBLE_DEVICES is an index, or enough of a UUID to name one card. */
static int card_named(const char *entry, size_t length)
{
    int count = settings_get()->card_count;
    char *end;
    long index = strtol(entry, &end, 10);
    if (end != entry)
        return index >= 0 && index < count ? (int)index : -1;

    int found = -1;
    for (int card = 0; card < count && length > 0; card++) {
        struct card_view view;
        card_describe(card, &view);
        if (strncmp(view.uuid, entry, length) != 0)
            continue;
        if (found >= 0)
            return -1;
        found = card;
    }
    return found;
}

/* The list ends at its first invalid entry, and naming a card twice is an error. */
CUresult devices_enumerate(void)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    uint32_t seen = 0;
    fill_attributes(settings_get()->profile);
    for (device_count = 0; !visible && device_count < settings_get()->card_count; device_count++)
        cards[device_count] = device_count;
    while (visible && *visible) {
        size_t length = strcspn(visible, ",");
        int card = card_named(visible, length);
        if (card < 0)
            break;
        REQUIRE(!(seen & 1U << card), CUDA_ERROR_INVALID_DEVICE);
        seen |= 1U << card;
        cards[device_count++] = card;
        visible += length + (visible[length] == ',');
    }
    return device_count ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult device_check(CUdevice device)
{
    return device >= 0 && device < device_count ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

int device_attribute(CUdevice_attribute attribute)
{
    return attributes[attribute];
}

int device_card(CUdevice device)
{
    return cards[device];
}

CUresult device_of_location(const CUmemLocation *location, CUdevice *device)
{
    REQUIRE_VALUE(location);
    bool on_device = cuda_location_is_card(*location);
    REQUIRE_VALUE(on_device || (location->type >= CU_MEM_LOCATION_TYPE_HOST &&
                                location->type <= CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT));
    *device = on_device ? cuda_location_ordinal(*location) : NO_DEVICE;
    return on_device ? device_check(*device) : CUDA_SUCCESS;
}

#define DEVICE_ENTER(device, output) \
    DRIVER_ENTER();                  \
    REQUIRE_VALUE(output);           \
    TRY(device_check(device))

CUresult cuDeviceGetCount(int *count)
{
    DEVICE_ENTER(0, count);
    *count = device_count;
    values_look_for_pytorch();
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    DEVICE_ENTER(ordinal, device);
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device)
{
    DEVICE_ENTER(device, name && size > 0);
    snprintf(name, (size_t)size, "%s", settings_get()->profile->product);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device)
{
    DEVICE_ENTER(device, uuid);
    *uuid = card_uuid(cards[device]);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device)
{
    return cuDeviceGetUuid_v2(uuid, device);
}

CUresult cuDeviceTotalMem_v2(size_t *bytes, CUdevice device)
{
    DEVICE_ENTER(device, bytes);
    *bytes = settings_get()->capacity;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    DEVICE_ENTER(device, value && attribute > 0 && (int)attribute < ATTRIBUTE_COUNT);
    bool is_bus = attribute == CU_DEVICE_ATTRIBUTE_PCI_BUS_ID;
    *value = is_bus ? card_bus(cards[device]) : attributes[attribute];
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetPCIBusId(char *text, int size, CUdevice device)
{
    DEVICE_ENTER(device, text && size > 0);
    struct card_view view;
    card_describe(cards[device], &view);
    snprintf(text, (size_t)size, "%s", view.bus_id);
    return CUDA_SUCCESS;
}

CUresult cuDeviceCanAccessPeer(int *can_access, CUdevice device, CUdevice peer)
{
    DEVICE_ENTER(device, can_access);
    TRY(device_check(peer));
    *can_access = device != peer;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetP2PAttribute(int *value, CUdevice_P2PAttribute attribute, CUdevice device,
                                 CUdevice peer)
{
    TRY(cuDeviceCanAccessPeer(value, device, peer));
    REQUIRE(device != peer, CUDA_ERROR_INVALID_DEVICE);
    *value = attribute == CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED;
    return CUDA_SUCCESS;
}

/* The text is [domain:]bus:device[.function], and the cards differ in their bus. */
CUresult cuDeviceGetByPCIBusId(CUdevice *device, const char *text)
{
    DEVICE_ENTER(0, device && text && strchr(text, ':'));
    const char *colon = strchr(text, ':');
    long bus = strtol(strchr(colon + 1, ':') ? colon + 1 : text, NULL, 16);
    for (*device = 0; *device < device_count; ++*device) {
        if (card_bus(cards[*device]) == bus)
            return CUDA_SUCCESS;
    }
    return CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceComputeCapability(int *major, int *minor, CUdevice device)
{
    TRY(cuDeviceGetAttribute(major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
    return cuDeviceGetAttribute(minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
}
