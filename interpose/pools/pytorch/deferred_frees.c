/* To defer a free, the allocator records an event on each stream that used the block, just before
 * it reports the free. The block returns when it has seen all of those events done. */
#include "pools/pytorch/pytorch.h"
#include "support/lock.h"
#include "support/table.h"

#define MOST_STREAMS 32

struct waiting_event {
    uint64_t address;
    int ordinal;
};

static int (*real_record)(CUevent event, CUstream stream);
static int (*real_query)(CUevent event);
static int (*real_synchronize)(CUevent event);

static __thread CUevent recorded[MOST_STREAMS];
static __thread size_t recorded_count;

static PER_PROCESS struct table events;
static PER_PROCESS struct table events_left; /* By address. */

static int record_event(CUevent event, CUstream stream)
{
    if (recorded_count < MOST_STREAMS)
        recorded[recorded_count++] = event;
    return real_record(event, stream);
}

bool torch_deferred_frees_claim(int ordinal, uint64_t address)
{
    uint32_t *left = NULL;

    if (!recorded_count)
        return false;
    tracer_lock();
    while (recorded_count) {
        struct waiting_event *event =
            table_add(&events, (uintptr_t)recorded[--recorded_count], sizeof *event);

        if (event && (left = table_add(&events_left, address, sizeof *left))) {
            *event = (struct waiting_event){address, ordinal};
            ++*left;
        }
    }
    tracer_unlock();
    return left;
}

static int event_checked(int result, CUevent handle)
{
    KEEP_ERRNO;
    struct waiting_event finished = {0};

    /* Events that no free has claimed by now were for something else. */
    recorded_count = 0;
    if (result != CUDA_SUCCESS)
        return result;
    tracer_lock();

    struct waiting_event *event = table_find(&events, (uintptr_t)handle);
    uint32_t *left = event ? table_find(&events_left, event->address) : NULL;
    if (left && --*left == 0) {
        finished = *event;
        table_remove(&events_left, left);
    }
    if (event)
        table_remove(&events, event);
    tracer_unlock();
    if (finished.address)
        torch_complete_free(finished.ordinal, finished.address);
    return result;
}

static int query_event(CUevent event)
{
    return event_checked(real_query(event), event);
}

static int synchronize_event(CUevent event)
{
    return event_checked(real_synchronize(event), event);
}

bool torch_deferred_frees_attach(const struct torch_library *library)
{
    const struct module *module = &library->module;

    return patch_import(module, "cudaEventQuery", query_event, (void **)&real_query) &&
           patch_import(module, "cudaEventSynchronize", synchronize_event,
                        (void **)&real_synchronize) &&
           patch_import(module, "cudaEventRecord", record_event, (void **)&real_record);
}
