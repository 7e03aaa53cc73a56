#include "analysis/advice/frameworks.h"

#define DRIVER_POOL_REASON "The driver's own pool needs no single idle piece that is large enough."

static const struct framework frameworks[] = {
    {
        VRT_POOL_PYTORCH,
        .raise_limit = "Raise torch.cuda.set_per_process_memory_fraction()",
        .empty_cache = "Call torch.cuda.empty_cache()",
        .drop_leak = "Look for a list or a running sum that keeps this tensor, or its graph. Keep "
                     ".item() or .detach().cpu() instead.",
        .drop_sawtooth = "A reference cycle or a list that is emptied now and then holds them. "
                         "Break the cycle, or keep .detach().cpu() copies.",
    },
    {
        VRT_POOL_BFC,
        .pool_name = "TensorFlow",
        .is_always_limited = true,
        .raise_limit = "Raise memory_limit in tf.config.set_logical_device_configuration()",
        .grow_on_demand = "TF_FORCE_GPU_ALLOW_GROWTH=true",
        .cap_pool = "Set memory_limit in tf.config.set_logical_device_configuration()",
        .drop_leak = "Look for a list that keeps this tensor, and keep .numpy() instead. Between "
                     "models, call keras.backend.clear_session().",
        .against_fragmentation = {"async_allocator", "TF_GPU_ALLOCATOR=cuda_malloc_async",
                                  DRIVER_POOL_REASON},
        .for_size = {{"smaller_batch", "Use a smaller batch, and accumulate gradients",
                      "A Keras optimizer does the second with gradient_accumulation_steps."},
                     {"less_memory", "Use mixed precision or tf.recompute_grad",
                      "The first about halves the activations, and the second recomputes them."}},
    },
    {
        VRT_POOL_BFC,
        .pool_name = "JAX",
        .is_always_limited = true,
        .raise_limit = "Raise XLA_PYTHON_CLIENT_MEM_FRACTION, which is 0.75 by default",
        .grow_on_demand = "XLA_PYTHON_CLIENT_PREALLOCATE=false",
        .cap_pool = "Lower XLA_PYTHON_CLIENT_MEM_FRACTION, which is 0.75 by default",
        .drop_leak = "Look for a list that keeps this array, and keep jax.device_get() of it "
                     "instead. jax.live_arrays() lists what is left.",
        .against_fragmentation = {"async_allocator", "XLA_PYTHON_CLIENT_ALLOCATOR=cuda_async",
                                  DRIVER_POOL_REASON},
        .for_size = {{"smaller_batch", "Use a smaller batch, and accumulate gradients",
                      "A compiled function asks for all of its temporaries in one block."},
                     {"less_memory", "Use jax.checkpoint, and donate_argnums in jax.jit",
                      "The first recomputes activations, and the second reuses the old state's "
                      "buffers."}},
    },
    {
        VRT_POOL_CUPY,
        .raise_limit = "Raise CUPY_GPU_MEMORY_LIMIT or the pool's set_limit()",
        .empty_cache = "Call cupy.get_default_memory_pool().free_all_blocks()",
        .drop_leak = "Look for a list that keeps this array or a view of it, and keep .get() "
                     "instead.",
        .against_fragmentation = {"async_allocator",
                                  "cupy.cuda.set_allocator(cupy.cuda.MemoryAsyncPool().malloc)",
                                  DRIVER_POOL_REASON},
        .for_size = {{"less_memory", "Work in chunks, and del arrays that are done with",
                      "Each step of an expression makes a whole array; out= and cupy.fuse avoid "
                      "that."}},
    },
    {
        0,
        .raise_limit = "Raise the memory limit (the pool's, MPS's or the container's)",
        .empty_cache = "Trim the pool",
        .drop_leak = "Free the block, or destroy its handle, when the step is over; or create it "
                     "once, before the loop.",
        .drop_sawtooth = "Free each block when its step is over.",
    },
};

const struct framework *framework_of(const struct pool_setup *setup)
{
    const struct framework *row = frameworks;

    while (row->pool_kind && (row->pool_kind != setup->kind ||
                              (row->pool_name && strcmp(row->pool_name, setup->name) != 0)))
        row++;
    return row;
}

void advice_add_remedy(struct advice *advice, const struct remedy *remedy)
{
    if (remedy->kind)
        advice_add_fix(advice, remedy->kind, string_format("%s", remedy->action),
                       string_format("%s", remedy->reason));
}

static int64_t most_ever_allocated(const struct situation *situation)
{
    int64_t most = 0;

    array_for_each (device, &situation->survey->devices) {
        if (device->id == situation->device)
            most = device->counters.peak_allocated;
    }
    return most;
}

bool advise_on_kept_regions(struct advice *advice, const struct situation *situation)
{
    const struct framework *framework = framework_of(&situation->setup);
    bool preallocates = pool_preallocates(&situation->setup);
    int64_t reserved = situation->scene->moment.ledger.reserved;
    int64_t used = most_ever_allocated(situation);

    if (framework->empty_cache || (situation->oom && !situation->oom->figures.is_direct))
        return false;
    if (!situation_matters(situation, reserved - used))
        return true;
    advice_add_finding(
        advice, preallocates ? "preallocated" : "kept_regions", reserved - used, 0,
        string_format(preallocates
                          ? "%s reserved %s as it started, and at most %s of that was ever in use."
                          : "%s's pool doubled its way to %s, and at most %s was ever in use.",
                      situation->setup.name, SIZE_TEXT(reserved), SIZE_TEXT(used)));
    if (preallocates)
        advice_add_fix(advice, "memory_growth", string_format("%s", framework->grow_on_demand),
                       string_format("The pool then grows as it needs to, and leaves the rest to "
                                     "other libraries and processes."));
    if (preallocates || situation->oom)
        advice_add_fix(advice, "cap_pool", string_format("%s", framework->cap_pool),
                       string_format("The pool never gives memory back, and this run needs a "
                                     "little over %s of it.",
                                     SIZE_TEXT(used)));
    return true;
}
