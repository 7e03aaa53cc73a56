#include "frameworks/frameworks.h"

#define SESSIONS "*onnxruntime/capi/onnxruntime_inference_collection.py"

static const struct activity_rule activity_rules[] = {
    {SESSIONS, "_create_inference_session", ACTIVITY_BUILDING, TRAIT_INFERRING},
    {SESSIONS, "run*", ACTIVITY_RESERVING, TRAIT_INFERRING | TRAIT_GRAPH},
    {0},
};

const struct framework onnx_runtime_framework = {
    .name = "ONNX Runtime",
    .pool_kind = VRT_POOL_ONNX_RUNTIME,
    .only_infers = true,

    .activity_rules = activity_rules,
    .sources = {"*-packages/onnxruntime/*"},
    .modules = {"libonnxruntime*"},

    .raise_limit = {"Raise gpu_mem_limit in the CUDA provider's options", LIMIT_REASON},
    .cap_pool = {"Set gpu_mem_limit in the CUDA provider's options"},
    .return_regions =
        {"Give run() a RunOptions with memory.enable_memory_arena_shrinkage set to gpu:0",
         "The arena then returns its empty regions after each run. Set it with "
         "add_run_config_entry(); the number is the device's."},
    .exact_regions =
        {"Set arena_extend_strategy to kSameAsRequested in the CUDA provider's options",
         "The arena then takes what a request needs, and not the next power of two. If the "
         "requests keep growing, each takes a new region, so it needs the shrinkage too."},
    .drop_leak = "Look for a list that keeps OrtValues or sessions, and keep .numpy() instead.",
};
