/* The fields of --query-gpu and --query-compute-apps, from which every other output is made too. */
#include <stdarg.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>

#include "smi/smi.h"

__attribute__((format(printf, 1, 2))) static struct text text_of(const char *format, ...)
{
    struct text text;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text.text, sizeof text.text, format, arguments);
    va_end(arguments);
    return text;
}

/* NVML fails none of these for a valid card. */
#define READER(name, type, query, ...)                            \
    static struct text name(UNUSED const struct subject *subject) \
    {                                                             \
        type value = {0};                                         \
        query;                                                    \
        return text_of(__VA_ARGS__);                              \
    }

#define CARD subject->device
#define MEMORY(name)                                                                         \
    READER(name##_memory, nvmlMemory_v2_t, nvmlDeviceGetMemoryInfo_v2(CARD, &value), "%llu", \
           value.name / MIB)

READER(card_count, unsigned, nvmlDeviceGetCount_v2(&value), "%u", value)
READER(card_index, unsigned, nvmlDeviceGetIndex(CARD, &value), "%u", value)
READER(card_name, struct text, nvmlDeviceGetName(CARD, value.text, sizeof value), "%s", value.text)
READER(uuid, struct text, nvmlDeviceGetUUID(CARD, value.text, sizeof value), "%s", value.text)
READER(bus_id, nvmlPciInfo_t, nvmlDeviceGetPciInfo_v3(CARD, &value), "%s", value.busId)
READER(bus, nvmlPciInfo_t, nvmlDeviceGetPciInfo_v3(CARD, &value), "0x%02X", value.bus)
READER(driver, struct text, nvmlSystemGetDriverVersion(value.text, sizeof value), "%s", value.text)
READER(celsius, unsigned, nvmlDeviceGetTemperature(CARD, 0, &value), "%u", value)
READER(power, unsigned, nvmlDeviceGetPowerUsage(CARD, &value), "%.2f", value / 1e3)
READER(power_limit, unsigned, nvmlDeviceGetEnforcedPowerLimit(CARD, &value), "%.2f", value / 1e3)
READER(state, unsigned, nvmlDeviceGetPerformanceState(CARD, &value), "P%u", value)
READER(core_clock, unsigned, nvmlDeviceGetClockInfo(CARD, 0, &value), "%u", value)
READER(memory_clock, unsigned, nvmlDeviceGetClockInfo(CARD, NVML_CLOCK_MEM, &value), "%u", value)
READER(generation, unsigned, nvmlDeviceGetCurrPcieLinkGeneration(CARD, &value), "%u", value)
READER(lanes, unsigned, nvmlDeviceGetCurrPcieLinkWidth(CARD, &value), "%u", value)
READER(pid, unsigned, value = subject->process.pid, "%u", value)
READER(process_memory, size_t, value = subject->process.usedGpuMemory, "%zu", value / MIB)
READER(process_name, struct text,
       nvmlSystemGetProcessName(subject->process.pid, value.text, sizeof value), "%s",
       *value.text ? value.text : "[Not Found]")
MEMORY(total)
MEMORY(reserved)
MEMORY(used)
MEMORY(free)

static struct text capability(const struct subject *subject)
{
    int major = 0, minor = 0;
    nvmlDeviceGetCudaComputeCapability(CARD, &major, &minor);
    return text_of("%d.%d", major, minor);
}

static struct text timestamp(UNUSED const struct subject *subject)
{
    struct timeval now;
    char seconds[32];
    gettimeofday(&now, NULL);
    strftime(seconds, sizeof seconds, "%Y/%m/%d %T", localtime(&now.tv_sec));
    return text_of("%s.%03ld", seconds, now.tv_usec / 1000);
}

static const struct field fields[] = {
    {"timestamp ", .read = timestamp},
    {"driver_version ", .read = driver},
    {"count ", .read = card_count},
    {"index ", .read = card_index},
    {"name gpu_name ", .read = card_name},
    {"uuid gpu_uuid ", .read = uuid},
    {"pci.bus_id gpu_bus_id ", .read = bus_id},
    {"pci.bus ", .read = bus},
    {"compute_cap ", .read = capability},
    {"memory.total ", "MiB", .read = total_memory},
    {"memory.reserved ", "MiB", .read = reserved_memory},
    {"memory.used ", "MiB", .read = used_memory},
    {"memory.free ", "MiB", .read = free_memory},
    {"utilization.gpu ", "%", .fixed = "0"},
    {"utilization.memory ", "%", .fixed = "0"},
    {"temperature.gpu ", .read = celsius},
    {"pstate ", .read = state},
    {"power.draw ", "W", .read = power},
    {"power.limit ", "W", .read = power_limit},
    {"power.max_limit ", "W", .read = power_limit},
    {"enforced.power.limit ", "W", .read = power_limit},
    {"clocks.current.graphics clocks.gr ", "MHz", .read = core_clock},
    {"clocks.current.sm clocks.sm ", "MHz", .read = core_clock},
    {"clocks.current.memory clocks.mem ", "MHz", .read = memory_clock},
    {"clocks.max.graphics clocks.max.gr ", "MHz", .read = core_clock},
    {"clocks.max.sm ", "MHz", .read = core_clock},
    {"clocks.max.memory clocks.max.mem ", "MHz", .read = memory_clock},
    {"pcie.link.gen.current ", .read = generation},
    {"pcie.link.gen.max ", .read = generation},
    {"pcie.link.width.current ", .read = lanes},
    {"pcie.link.width.max ", .read = lanes},
    {"compute_mode ", .fixed = "Default"},
    {"persistence_mode ", .fixed = "Disabled"},
    {"display_mode ", .fixed = "Disabled"},
    {"display_active ", .fixed = "Disabled"},
    {"pid ", .read = pid, .is_of_process = true},
    {"process_name ", .read = process_name, .is_of_process = true},
    {"used_gpu_memory used_memory ", "MiB", .read = process_memory, .is_of_process = true},
};

/* How the names start of what a real card may have, and this one lacks. */
static const char *const lacked[] = {
    "accounting.",  "clocks",       "driver_model.", "ecc.",      "encoder.",       "fabric.",
    "fan.",         "gom.",         "gpu_serial",    "gsp.",      "inforom.",       "mig.",
    "pci.",         "pcie.",        "power.",        "remapped_", "retired_pages.", "serial",
    "temperature.", "utilization.", "vbios_version",
};

static bool has_name(const struct field *field, const char *name)
{
    for (const char *each = field->names; *each; each = strchr(each, ' ') + 1) {
        if (strcspn(each, " ") == strlen(name) && strncasecmp(each, name, strlen(name)) == 0)
            return true;
    }
    return false;
}

const struct field *field_find(const char *name)
{
    static const struct field not_available = {"", .fixed = "[N/A]"};
    for (size_t index = 0; index < COUNT_OF(fields); index++) {
        if (has_name(&fields[index], name))
            return &fields[index];
    }
    for (size_t index = 0; index < COUNT_OF(lacked); index++) {
        if (strncmp(name, lacked[index], strlen(lacked[index])) == 0)
            return &not_available;
    }
    return NULL;
}

struct text field_value(const char *name, const struct subject *subject)
{
    const struct field *field = field_find(name);
    return field->read ? field->read(subject) : text_of("%s", field->fixed);
}

unsigned list_processes(nvmlDevice_t device, struct subject processes[static CARD_MOST_PROCESSES])
{
    nvmlProcessInfo_t found[CARD_MOST_PROCESSES];
    unsigned count = COUNT_OF(found);
    if (nvmlDeviceGetComputeRunningProcesses_v3(device, &count, found) != NVML_SUCCESS)
        return 0;
    for (unsigned index = 0; index < count; index++)
        processes[index] = (struct subject){device, found[index]};
    return count;
}
