/* vLLM runs on PyTorch's pool, and may map its cache beside it. */
#include "frameworks/frameworks.h"

static const struct activity_rule activity_rules[] = {
    {"*/vllm/v1/worker/extensible_kv_cache.py", "commit", ACTIVITY_CACHING, 0},
    {"*/vllm/v1/worker/*", "*allocate_kv_cache*", ACTIVITY_CACHING, 0},
    {"*/vllm/model_executor/model_loader/*", "*", ACTIVITY_BUILDING, 0},
    /* The buffers that it keeps for its batches, whose constructors build no model */
    {"*/vllm/v1/worker/*model_runner.py", "__init__", ACTIVITY_WORKSPACE, 0},
    {"*/vllm/v1/worker/*model_runner.py", "_init_runtime_state", ACTIVITY_WORKSPACE, 0},
    {"*/vllm/v1/worker/*model_runner.py", "initialize_kv_cache", ACTIVITY_WORKSPACE, 0},
    {"*/vllm/v1/worker/workspace.py", "*", ACTIVITY_WORKSPACE, 0},
    {"*/vllm/v1/worker/gpu_worker.py", "init_device", ACTIVITY_WORKSPACE, 0},
    /* Its own passes, around the model's */
    {"*/vllm/v1/worker/gpu_worker.py", "determine_available_memory", ACTIVITY_FORWARD, 0},
    {"*/vllm/v1/worker/gpu_worker.py", "compile_or_warm_up_model", ACTIVITY_FORWARD, 0},
    {"*/vllm/v1/worker/gpu_worker.py", "execute_model", ACTIVITY_FORWARD, 0},
    {"*/vllm/v1/worker/gpu_worker.py", "sample_tokens", ACTIVITY_FORWARD, 0},
    {"*/vllm/v1/worker/*", "*", ACTIVITY_NONE, TRAIT_VLLM},
    {"*/vramtrace/probe/vllm.py", "*", ACTIVITY_NONE, TRAIT_VLLM},
    {"*/vramtrace/probe/vllm.py", "refuse", ACTIVITY_CACHING, 0},
    {0},
};

static const struct engine engine = {
    .trait = TRAIT_VLLM,
    .is_application = true,
    .activations = "activations",
    .budget = "gpu_memory_utilization",

    .shorter_context = {"Lower max_model_len, or set it to -1",
                        "With -1, vLLM takes the longest that fits."},
    .smaller_cache = {"Set kv_cache_dtype=\"fp8\"",
                      "fp8 takes half of what 16 bits do, where the attention back end has it."},
    .wide_cache_types = {"auto", "float16", "bfloat16"},
    .smaller_batch = {"Lower max_num_seqs and max_num_batched_tokens",
                      "vLLM keeps room for its largest batch."},
    .no_graphs = {"Set enforce_eager=True", "Without them, decoding is slower."},
    .offload = {"Spread the model with tensor_parallel_size, or set cpu_offload_gb", ""},
    .smaller_model = {"Serve a quantised model, such as one in FP8 or AWQ", ""},
};

const struct framework vllm_framework = {
    .name = "vLLM",
    .pool_kind = VRT_POOL_BUDGET,
    .activity_rules = activity_rules,
    .engine = &engine,
};
