/* What loggers ask of a card. No kernel runs, so these are the readings of one that is idle. */
#include "nvml/answers.h"

enum { IDLE_CELSIUS = 30, IDLE_MILLIWATTS = 30000, LIMIT_MILLIWATTS = 300000, IDLE_STATE = 8 };

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t device, nvmlUtilization_t *rates)
{
    REQUIRE(rates, NVML_ERROR_INVALID_ARGUMENT);
    TRY(answer(device, &rates->gpu, 0));
    return answer(device, &rates->memory, 0);
}

nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t device, UNUSED nvmlTemperatureSensors_t sensor,
                                      unsigned int *celsius)
{
    return answer(device, celsius, IDLE_CELSIUS);
}

nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t device, unsigned int *milliwatts)
{
    return answer(device, milliwatts, IDLE_MILLIWATTS);
}

nvmlReturn_t nvmlDeviceGetEnforcedPowerLimit(nvmlDevice_t device, unsigned int *milliwatts)
{
    return answer(device, milliwatts, LIMIT_MILLIWATTS);
}

nvmlReturn_t nvmlDeviceGetPowerManagementLimit(nvmlDevice_t device, unsigned int *milliwatts)
{
    return nvmlDeviceGetEnforcedPowerLimit(device, milliwatts);
}

nvmlReturn_t nvmlDeviceGetPerformanceState(nvmlDevice_t device, nvmlPstates_t *state)
{
    return answer(device, state, IDLE_STATE);
}

nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t device, nvmlClockType_t clock,
                                    unsigned int *megahertz)
{
    return answer(device, megahertz, clock == NVML_CLOCK_MEM ? MEMORY_MEGAHERTZ : CORE_MEGAHERTZ);
}

nvmlReturn_t nvmlDeviceGetMaxClockInfo(nvmlDevice_t device, nvmlClockType_t clock,
                                       unsigned int *megahertz)
{
    return nvmlDeviceGetClockInfo(device, clock, megahertz);
}

nvmlReturn_t nvmlDeviceGetFanSpeed(nvmlDevice_t device, UNUSED unsigned int *percent)
{
    return lacked_by(device);
}
