/* NVIDIA's CUPTI crashes without the driver's private tables. No kernel runs here, so this one
 * accepts a profiler's requests and never has a record for it. */
#include "common/common.h"

enum {
    CUPTI_SUCCESS = 0,
    CUPTI_ERROR_INVALID_PARAMETER = 1,
    CUPTI_API_VERSION = CUDA_MAJOR == 12 ? 26 : 130202
};

/* None of these has an output, so they need not declare their arguments. */
#define ACCEPT(name)          \
    int name(void);           \
    int name(void)            \
    {                         \
        return CUPTI_SUCCESS; \
    }

ACCEPT(cuptiActivityEnable)
ACCEPT(cuptiActivityDisable)
ACCEPT(cuptiActivityEnableCudaEventDeviceTimestamps)
ACCEPT(cuptiActivityEnableDriverApi)
ACCEPT(cuptiActivityEnableRuntimeApi)
ACCEPT(cuptiActivityFlushAll)
ACCEPT(cuptiActivityPushExternalCorrelationId)
ACCEPT(cuptiActivityRegisterCallbacks)
ACCEPT(cuptiActivityRegisterTimestampCallback)
ACCEPT(cuptiActivitySetAttribute)
ACCEPT(cuptiEnableCallback)
ACCEPT(cuptiEnableDomain)
ACCEPT(cuptiFinalize)
ACCEPT(cuptiUnsubscribe)

#define ANSWER(name, value, ...)                        \
    int name(__VA_ARGS__);                              \
    int name(__VA_ARGS__)                               \
    {                                                   \
        REQUIRE(answer, CUPTI_ERROR_INVALID_PARAMETER); \
        *answer = value;                                \
        return CUPTI_SUCCESS;                           \
    }

ANSWER(cuptiGetVersion, CUPTI_API_VERSION, uint32_t *answer)
ANSWER(cuptiSubscribe, "subscriber", const void **answer)
ANSWER(cuptiGetResultString, result ? "not supported" : "no error", int result, const char **answer)
ANSWER(cuptiActivityGetNumDroppedRecords, 0, UNUSED void *context, UNUSED uint32_t stream,
       size_t *answer)

int cuptiActivityPopExternalCorrelationId(int kind, uint64_t *popped);
int cuptiActivityPopExternalCorrelationId(UNUSED int kind, uint64_t *popped)
{
    if (popped)
        *popped = 0;
    return CUPTI_SUCCESS;
}
