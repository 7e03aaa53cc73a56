/* llama.cpp, and the other programs on ggml. */
#include "frameworks/frameworks.h"

static const struct activity_rule activity_rules[] = {
    {NULL, "llama_model*::load_tensors*", ACTIVITY_BUILDING, TRAIT_LLAMA_CPP},
    {NULL, "llama_model_load*", ACTIVITY_BUILDING, TRAIT_LLAMA_CPP},
    {NULL, "llama_adapter_lora_init*", ACTIVITY_BUILDING, TRAIT_LLAMA_CPP},
    {NULL, "clip_model_loader::load_tensors*", ACTIVITY_BUILDING, TRAIT_LLAMA_CPP},
    {NULL, "llama_kv_cache*::llama_kv_cache*", ACTIVITY_CACHING, TRAIT_LLAMA_CPP},
    {NULL, "llama_memory_recurrent::llama_memory_*", ACTIVITY_CACHING, TRAIT_RECURRENT},
    {NULL, "llama_model::create_memory*", ACTIVITY_CACHING, TRAIT_LLAMA_CPP},
    {NULL, "ggml_gallocr_reserve*", ACTIVITY_RESERVING, 0},
    {NULL, "ggml_backend_sched_reserve*", ACTIVITY_RESERVING, 0},
    {NULL, "ggml_backend_cuda_graph_compute*", ACTIVITY_WORKSPACE, 0},
    {NULL, "ggml_backend_sched_graph_compute*", ACTIVITY_WORKSPACE, 0},
    {NULL, "llama_context::*", ACTIVITY_NONE, TRAIT_LLAMA_CPP},
    {0},
};

static const struct engine engine = {
    .trait = TRAIT_LLAMA_CPP,
    .is_application = true,
    .activations = "compute buffers",

    .shorter_context = {"Shorten the context with -c (--ctx-size)",
                        "The compute buffers need room too; `vramtrace fit` with `-c {}` finds the "
                        "longest."},
    .smaller_cache = {"Quantise the KV cache with -ctk q8_0 -ctv q8_0 (--cache-type-k and -v)",
                      "q8_0 takes 53% of what f16 does. For the values it needs flash attention."},
    .wide_cache_types = {"f32", "f16", "bf16"},
    .smaller_batch = {"Lower -ub (--ubatch-size), and leave flash attention on",
                      "They grow with the tokens of one pass, which are 512 by default."},
    .offload = {"Put fewer layers on the card with -ngl (--n-gpu-layers)",
                "The other layers and their cache then stay on the CPU, which is slower. "
                "`vramtrace fit` with `-ngl {}` finds the most."},
    .smaller_model = {"Use a smaller quantisation of the model", ""},
};

const struct framework ggml_framework = {
    .name = "llama.cpp",
    .pool_kind = VRT_POOL_GGML,
    .activity_rules = activity_rules,
    .sources = {"*-packages/llama_cpp/*"},
    .modules = {"libggml*"},
    .engine = &engine,
};
