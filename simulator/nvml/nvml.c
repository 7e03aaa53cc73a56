/* NVML sees every card, whatever CUDA_VISIBLE_DEVICES says, and does not initialise CUDA. */
#include "abi/nvml.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client/client.h"
#include "simulator_settings.h"

/* Puts a pid above the kernel's limit, where it cannot be taken for one of this namespace. */
enum { FOREIGN_PID_OFFSET = 5000000 };

enum { SLOW_CALL_MICROSECONDS = 60000, RESERVE_BYTES = 480 << 20 };

/* A handle is the address of one of these. */
static struct nvmlDevice_st {
    char unused;
} devices[SIMULATOR_MOST_GPUS];

static atomic_int users;

static void pause_if_slow(void)
{
    if (simulator_nvml_is(SIMULATOR_NVML_SLOW))
        usleep(SLOW_CALL_MICROSECONDS);
}

static uint64_t driver_reserve(void)
{
    return simulator_nvml_is(SIMULATOR_NVML_RESERVE) ? RESERVE_BYTES : 0;
}

nvmlReturn_t nvmlInitWithFlags(UNUSED unsigned int flags)
{
    REQUIRE(!simulator_nvml_is(SIMULATOR_NVML_MISSING) && client_load() == CUDA_SUCCESS &&
                services->card_count(),
            NVML_ERROR_DRIVER_NOT_LOADED);
    users++;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlInit_v2(void)
{
    return nvmlInitWithFlags(0);
}

nvmlReturn_t nvmlInit(void)
{
    return nvmlInitWithFlags(0);
}

#define NVML_ENTER(output)                        \
    REQUIRE(users > 0, NVML_ERROR_UNINITIALIZED); \
    REQUIRE(output, NVML_ERROR_INVALID_ARGUMENT)

nvmlReturn_t nvmlShutdown(void)
{
    NVML_ENTER(true);
    users--;
    return NVML_SUCCESS;
}

const char *nvmlErrorString(nvmlReturn_t result)
{
    static const char *const texts[] = {
        [NVML_SUCCESS] = "Success",
        [NVML_ERROR_UNINITIALIZED] = "Uninitialized",
        [NVML_ERROR_INVALID_ARGUMENT] = "Invalid Argument",
        [NVML_ERROR_NOT_SUPPORTED] = "Not Supported",
        [NVML_ERROR_NOT_FOUND] = "Not Found",
        [NVML_ERROR_INSUFFICIENT_SIZE] = "Insufficient Size",
        [NVML_ERROR_DRIVER_NOT_LOADED] = "Driver Not Loaded",
    };
    return result < COUNT_OF(texts) && texts[result] ? texts[result] : "Unknown Error";
}

static nvmlReturn_t copy_text(char *buffer, unsigned size, const char *text)
{
    NVML_ENTER(buffer);
    REQUIRE(strlen(text) < size, NVML_ERROR_INSUFFICIENT_SIZE);
    memcpy(buffer, text, strlen(text) + 1);
    return NVML_SUCCESS;
}

/* The driver branch that goes with DRIVER_CUDA_VERSION. */
nvmlReturn_t nvmlSystemGetDriverVersion(char *buffer, unsigned int size)
{
    return copy_text(buffer, size, "595.00");
}

nvmlReturn_t nvmlSystemGetCudaDriverVersion(int *version)
{
    REQUIRE(version, NVML_ERROR_INVALID_ARGUMENT);
    *version = DRIVER_CUDA_VERSION;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlSystemGetCudaDriverVersion_v2(int *version)
{
    return nvmlSystemGetCudaDriverVersion(version);
}

/* Confidential computing is off. */
nvmlReturn_t nvmlSystemGetConfComputeState(nvmlConfComputeSystemState_t *state)
{
    REQUIRE(state, NVML_ERROR_INVALID_ARGUMENT);
    *state = (nvmlConfComputeSystemState_t){0};
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned int *count)
{
    NVML_ENTER(count);
    *count = (unsigned)services->card_count();
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned int index, nvmlDevice_t *device)
{
    NVML_ENTER(device && index < (unsigned)services->card_count());
    *device = &devices[index];
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetIndex(nvmlDevice_t device, unsigned int *index)
{
    uintptr_t offset = (uintptr_t)device - (uintptr_t)devices;
    NVML_ENTER(index && offset < (uintptr_t)services->card_count());
    *index = (unsigned)offset;
    return NVML_SUCCESS;
}

#define CARD_ENTER(card, device, output)          \
    unsigned card_index;                          \
    struct card_view card;                        \
    TRY(nvmlDeviceGetIndex(device, &card_index)); \
    REQUIRE(output, NVML_ERROR_INVALID_ARGUMENT); \
    services->view_card((int)card_index, &(card))

static bool has_uuid(const struct card_view *card, const char *uuid)
{
    return strcasecmp(card->uuid, uuid) == 0;
}

/* Callers write the domain with four digits or with eight. */
static bool has_bus_id(const struct card_view *card, const char *bus_id)
{
    const char *bus = strchr(bus_id, ':');
    return bus && strcasecmp(strchr(card->bus_id, ':'), bus) == 0;
}

static nvmlReturn_t find_card(__typeof__(has_uuid) *matches, const char *text, nvmlDevice_t *device)
{
    NVML_ENTER(text && device);
    for (int index = 0; index < services->card_count(); index++) {
        struct card_view card;
        services->view_card(index, &card);
        if (matches(&card, text))
            return nvmlDeviceGetHandleByIndex_v2((unsigned)index, device);
    }
    return NVML_ERROR_NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetHandleByUUID(const char *uuid, nvmlDevice_t *device)
{
    pause_if_slow();
    return find_card(has_uuid, uuid, device);
}

nvmlReturn_t nvmlDeviceGetHandleByPciBusId_v2(const char *bus_id, nvmlDevice_t *device)
{
    return find_card(has_bus_id, bus_id, device);
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char *buffer, unsigned int size)
{
    CARD_ENTER(card, device, buffer);
    return copy_text(buffer, size, card.profile->product);
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char *buffer, unsigned int size)
{
    CARD_ENTER(card, device, buffer);
    return copy_text(buffer, size, card.uuid);
}

nvmlReturn_t nvmlDeviceGetMinorNumber(nvmlDevice_t device, unsigned int *number)
{
    return nvmlDeviceGetIndex(device, number);
}

nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t device, nvmlPciInfo_t *place)
{
    CARD_ENTER(card, device, place);
    *place = (nvmlPciInfo_t){.bus = (unsigned)strtoul(strchr(card.bus_id, ':') + 1, NULL, 16)};
    snprintf(place->busIdLegacy, sizeof place->busIdLegacy, "%.15s", card.bus_id);
    snprintf(place->busId, sizeof place->busId, "0000%s", place->busIdLegacy);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetCudaComputeCapability(nvmlDevice_t device, int *major, int *minor)
{
    CARD_ENTER(card, device, major && minor);
    *major = card.profile->compute_major;
    *minor = card.profile->compute_minor;
    return NVML_SUCCESS;
}

/* This version counts what the driver keeps for itself as used. */
nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t *memory)
{
    CARD_ENTER(card, device, memory);
    *memory = (nvmlMemory_t){card.capacity + driver_reserve(), card.capacity - card.used,
                             card.used + driver_reserve()};
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t device, nvmlMemory_v2_t *memory)
{
    CARD_ENTER(card, device, memory);
    *memory = (nvmlMemory_v2_t){memory->version, card.capacity + driver_reserve(), driver_reserve(),
                                card.capacity - card.used, card.used};
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlSystemGetProcessName(unsigned int pid, char *name, unsigned int size)
{
    char path[32];
    NVML_ENTER(name && size);
    snprintf(path, sizeof path, "/proc/%u/cmdline", pid);
    FILE *file = fopen(path, "re");
    REQUIRE(file, NVML_ERROR_NOT_FOUND);
    name[fread(name, 1, size - 1, file)] = '\0';
    fclose(file);
    return NVML_SUCCESS;
}

enum list { LIST_NONE, LIST_COMPUTE, LIST_GRAPHICS };

static enum list list_of(const struct card_process *process)
{
    if (process->pid == getpid())
        return LIST_COMPUTE;
    if (simulator_nvml_is(SIMULATOR_NVML_CONTAINER))
        return LIST_NONE;
    return simulator_nvml_is(SIMULATOR_NVML_GRAPHICS) ? LIST_GRAPHICS : LIST_COMPUTE;
}

/* The first version's entry is the start of the later ones. */
static nvmlReturn_t list_processes(nvmlDevice_t device, enum list list, unsigned *count,
                                   void *entries, size_t entry_size)
{
    pause_if_slow();
    CARD_ENTER(card, device, count);
    unsigned room = entries ? *count : 0;
    unsigned offset = simulator_nvml_is(SIMULATOR_NVML_FOREIGN_PIDS) ? FOREIGN_PID_OFFSET : 0;
    *count = 0;
    for (unsigned index = 0; index < card.process_count; index++) {
        const struct card_process *process = &card.processes[index];
        nvmlProcessInfo_t entry = {(unsigned)process->pid + offset, process->bytes, ~0U, ~0U};
        if (list_of(process) == list && ++*count <= room)
            memcpy((char *)entries + (*count - 1) * entry_size, &entry, entry_size);
    }
    return *count <= room ? NVML_SUCCESS : NVML_ERROR_INSUFFICIENT_SIZE;
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses(nvmlDevice_t device, unsigned int *count,
                                                  nvmlProcessInfo_v1_t *entries)
{
    return list_processes(device, LIST_COMPUTE, count, entries, sizeof *entries);
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v2(nvmlDevice_t device, unsigned int *count,
                                                     nvmlProcessInfo_v2_t *entries)
{
    return list_processes(device, LIST_COMPUTE, count, entries, sizeof *entries);
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t device, unsigned int *count,
                                                     nvmlProcessInfo_t *entries)
{
    return list_processes(device, LIST_COMPUTE, count, entries, sizeof *entries);
}

nvmlReturn_t nvmlDeviceGetGraphicsRunningProcesses_v3(nvmlDevice_t device, unsigned int *count,
                                                      nvmlProcessInfo_t *entries)
{
    return list_processes(device, LIST_GRAPHICS, count, entries, sizeof *entries);
}
