/* cuBLAS, cuDNN and their kin get their memory from the driver, so their failures are seen here.
 * Their own statuses would mislead: cuBLAS says ALLOC_FAILED after a kernel's failed assertion. */
#include "cuda/failures.h"

#include "cuda/sampler.h"
#include "pools/pool.h"
#include "stack/stack.h"
#include "writer/definitions.h"
#include "writer/recorder.h"

__thread const char *unrecorded_call;

void record_failure(struct attempt attempt, CUresult result, uint32_t pool)
{
    struct vrt_record event = {VRT_DRIVER_FAILURE,
                               .driver_failure = {attempt.device->id, stack_capture(),
                                                  attempt.memory, attempt.size, result, pool}};
    bool ran_out = result == CUDA_ERROR_OUT_OF_MEMORY;

    recorder_lock();
    event.driver_failure.call = unrecorded_call ? define_string(unrecorded_call) : 0;
    recorder_unlock();
    unrecorded_call = NULL;
    if (pool && ran_out && attempt.memory != VRT_MEMORY_VIRTUAL)
        this_request.refused_bytes = attempt.size;
    if (ran_out && !pool)
        record_oom(attempt.device, &event);
    else
        record(&event);
    if (ran_out && pool && this_request.ends_at_refusal) {
        this_request.refused_bytes = attempt.size;
        pool_record_oom(attempt.device, pool, this_request.size, 0);
    }
}

/* No pool retries such a call, so it is an OOM even inside a pool's request. */
void record_unsized_failure(const struct device *device)
{
    struct attempt attempt = {device ? device : current_device(), VRT_MEMORY_DEVICE, 0};

    if (attempt.device)
        record_failure(attempt, CUDA_ERROR_OUT_OF_MEMORY, 0);
}

#define WATCH(export, name, version, per_thread) \
    HOOK_AS(watched_##export, export, UNREAD_PARAMETERS, UNREAD_ARGUMENTS, real UNREAD_ARGUMENTS)

WATCHED_FUNCTIONS(WATCH)

/* Its handle is passed by value, and takes eight words by itself. */
HOOK(cuIpcOpenEventHandle, (CUevent * event, CUipcEventHandle handle), (event, handle),
     real(event, handle))
