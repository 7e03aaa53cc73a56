/* The frameworks whose pools the tracer can see into. */
#ifndef VRAMTRACE_POOLS_ADAPTERS_H
#define VRAMTRACE_POOLS_ADAPTERS_H

#include "cuda/devices.h"
#include "support/loader.h"

struct adapter {
    /* Hooks the framework if it is loaded. Returns true when there is nothing left to try. */
    bool (*attach)(void);

    /* The pool for which this thread is calling the driver outside any request that the adapter has
     * wrapped, or 0. May be NULL. */
    uint32_t (*claim_call)(const struct device *device);

    bool waits_for_library; /* Until one more is loaded, `attach` has nothing to try. */
};

extern const struct adapter pytorch_adapter, tensorflow_adapter, jax_adapter, cupy_adapter,
    ggml_adapter, llama_adapter, onnx_runtime_adapter, rmm_adapter, vllm_adapter;

/* Cheap once all is attached. Called wherever a framework may have been loaded since last time. */
void adapters_attach(void);

uint32_t adapters_claim_call(const struct device *device);

/* What the thread's request is for, if PyTorch made it. Its cudaMallocAsync backend gets its blocks
 * from the driver's pool. */
uint32_t torch_layer_of_request(bool has_failed);
uint32_t torch_shape_of(uint64_t bytes, bool has_failed); /* With the lock. */

#define VERSION_SIZE 64

/* Reads `name = "…"` from a Python file, whose path is relative to the module's folder. Leaves
 * `version` as it is if there is none. */
void adapter_read_version(const struct module *module, const char *file_name, const char *name,
                          char version[static VERSION_SIZE]);

#endif
