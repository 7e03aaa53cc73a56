#include "cuda/frees.h"

#include "cuda/misuse.h"
#include "cuda/sampler.h"
#include "stack/stack.h"
#include "support/table.h"
#include "writer/recorder.h"

struct begun {
    uint64_t ticket;
    uint32_t stack;
};

static PER_PROCESS struct table under_way; /* By key. */
static PER_PROCESS uint64_t last_ticket;

static void record_free(uint64_t key, uint32_t stack)
{
    if (!driver_pools_drop_block(key, stack))
        allocation_drop(key, stack);
}

void frees_settle(void)
{
    for (struct begun *begun; under_way.count && (begun = table_next(&under_way, NULL));) {
        record_free(table_key_of(begun), begun->stack);
        table_remove(&under_way, begun);
    }
}

static bool has_target(const struct freeing *freeing)
{
    return freeing->block.pool || freeing->allocation.references;
}

struct freeing free_begin(uint64_t key, unsigned kinds)
{
    if (!key || !recorder_started())
        return (struct freeing){0};

    struct freeing freeing = {key, .stack = stack_capture(), .is_of_array = kinds == FREES_ARRAY};
    const struct vrt_driver_alloc *record = &freeing.allocation.record;

    recorder_lock();
    if (table_find(&under_way, key))
        frees_settle();
    freeing.block = driver_pools_block_at(key);
    if (!freeing.block.pool)
        freeing.allocation = allocation_at(key);

    struct begun *begun = has_target(&freeing) ? table_add(&under_way, key, sizeof *begun) : NULL;
    if (begun)
        *begun = (struct begun){freeing.ticket = ++last_ticket, freeing.stack};
    recorder_unlock();
    freeing.is_right_call = has_target(&freeing) &&
                            kinds >> (freeing.block.pool ? VRT_MEMORY_DEVICE : record->memory) & 1;
    /* Kernels may have been loaded since the last sample, and this may be the end of the peak. */
    if (freeing.allocation.references && !record->pool && vrt_is_on_card(record->memory))
        sample_current(sample_after_growth);
    return freeing;
}

/* Any other error is about the stream, a capture or an earlier kernel, and not about the key. */
static bool blames_key(CUresult result, const struct freeing *freeing)
{
    return result == CUDA_ERROR_INVALID_VALUE || result == CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED ||
           (result == CUDA_ERROR_INVALID_HANDLE && freeing->is_of_array);
}

static void restore(const struct freeing *freeing)
{
    if (freeing->block.pool)
        driver_pools_restore_block(freeing->key, &freeing->block);
    else
        allocation_restore(freeing->key, freeing->allocation);
}

CUresult free_end(const struct freeing *freeing, CUresult result)
{
    /* A driver that has shut down has taken everything back. */
    const bool is_freed = result == CUDA_SUCCESS || result == CUDA_ERROR_DEINITIALIZED;
    const bool is_refused = blames_key(result, freeing);

    if (!freeing->key)
        return result;
    recorder_lock();

    struct begun *begun = table_find(&under_way, freeing->key);
    if (begun && begun->ticket == freeing->ticket) {
        table_remove(&under_way, begun);
        if (is_freed)
            record_free(freeing->key, freeing->stack);
    } else if (freeing->ticket && !is_freed && !(is_refused && freeing->is_right_call)) {
        /* It was settled too soon. With the right call refused, another thread has freed it. */
        restore(freeing);
    }
    if (is_refused)
        misuse_record_bad_free(freeing->key, freeing->stack, freeing->is_right_call);
    recorder_unlock();
    return result;
}
