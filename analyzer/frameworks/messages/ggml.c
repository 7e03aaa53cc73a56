/* llama.cpp and the other programs on ggml, and Ollama, which runs it. */
#include "frameworks/messages/programs.h"

static const struct meaning scratch_pool = {
    .summaries = {"ggml's pool of scratch memory could not grow: the layers and the KV cache had "
                  "left too little of the card."},
};

static const struct meaning host_buffer = {
    .summaries = {"The host's RAM, and no GPU's memory, had no room for a buffer of {needed}. The "
                  "context has {tokens#} tokens, and the KV cache grows with it.",
                  "The host's RAM, and no GPU's memory, had no room for a buffer of {needed}."},
};

static const struct meaning pinned_buffer = {
    .summaries = {"The host could not pin {needed}, so ggml used ordinary RAM. No GPU was full."},
    .remedies =
        REMEDIES({"pin_less", "GGML_CUDA_NO_PINNED=1",
                  "ggml then does not try to pin. Copies to the card are slower either way.", 0}),
};

static const struct meaning estimate = {
    .summaries = {"Ollama reckons that the model needs {needed} of RAM beside what fits on the "
                  "card, and {available} was available."},
};

const struct program ggml_program = {
    .source.name = "llama.cpp",
    .source.formats = FORMATS(
        {"allocating {needed} on device {device#}: cudaMalloc failed", FORMAT_OPENS, NULL, NULL},
        {"CUDA error: out of memory{fatal=} current device: {device#}, in function", FORMAT_OPENS,
         NULL, NULL},
        {"CUDA error: out of memory{fatal=} current device: {device#}, in function ggml_cuda_pool",
         FORMAT_OPENS, NULL, &scratch_pool},
        {"CUDA error: out of memory{fatal=} current device: {device#}, in function alloc at",
         FORMAT_OPENS, NULL, &scratch_pool},
        {"CUDA error 2 at ~ggml-cuda.cu:~out of memory{fatal=}", FORMAT_OPENS,
         DETAILS("current device: {device#}"), NULL},
        {"ggml_vulkan: Device memory allocation of size {needed#}", FORMAT_OPENS, NULL, NULL},
        {"cpu_buffer_type_alloc_buffer: failed to allocate buffer of size{host=} {needed#}",
         FORMAT_OPENS, NULL, &host_buffer},
        {"failed to allocate CPU buffer of size{host=} {needed#}", FORMAT_VAGUE, NULL,
         &host_buffer},
        {"ggml_aligned_malloc: insufficient memory (attempted to allocate {needed}{host=}",
         FORMAT_VAGUE, NULL, &host_buffer},
        {"failed to allocate {needed} of pinned memory{host=}{harmless=}", FORMAT_OPENS, NULL,
         &pinned_buffer},
        {"failed to allocate CUDA{device#} buffer of size {needed#}", FORMAT_VAGUE, NULL, NULL},
        {"unable to allocate CUDA{device#} buffer", FORMAT_VAGUE, NULL, NULL},

        {"n_ctx = {tokens#}", FORMAT_PRECEDES, NULL, NULL},
        {"memory.available=[{available}]~memory.required.partial={planned}", FORMAT_PRECEDES, NULL,
         NULL},

        {"retrying without pipeline parallelism{harmless=}", FORMAT_FOLLOWS, NULL, NULL},
        {"llama runner started in{harmless=}", FORMAT_FOLLOWS, NULL, NULL},
        {"main: model loaded{harmless=}", FORMAT_FOLLOWS, NULL, NULL},
        {"error loading model{fatal=}", FORMAT_FOLLOWS, NULL, NULL},
        {"failed to load model{fatal=}", FORMAT_FOLLOWS, NULL, NULL},
        {"failed to initialize the context{fatal=}", FORMAT_FOLLOWS, NULL, NULL},
        {"failed to create context{fatal=}", FORMAT_FOLLOWS, NULL, NULL},
        {"runner process has terminated{fatal=}", FORMAT_FOLLOWS, NULL, NULL}),
    .source.signs = {"ggml_", "ggml-cuda", "llama_model_load"},
    .is_direct = true,
    .is_application = true,
    .remedies = REMEDIES({"smaller_batch", "Offload fewer layers with --n-gpu-layers",
                          "The rest then run on the CPU, more slowly.", 0},
                         {"shorter_context", "Shorten --ctx-size, or lower --ubatch-size",
                          "The first sizes the KV cache, and the second the compute buffers.", 0},
                         {"smaller_model", "Use a smaller quantisation of the model",
                          "The weights are usually the largest part.", 0}),
    .host_remedies = REMEDIES(
        {"shorter_context", "Shorten --ctx-size",
         "It sizes the KV cache, and by default may be the longest that the model was trained for.",
         0},
        {"smaller_model", "Use a smaller quantisation of the model",
         "The layers that are not on the card have to fit in RAM.", 0}),
};

const struct program ollama_program = {
    .source.name = "Ollama",
    .source.formats = FORMATS(
        {"model requires more system memory ({needed}) than is available ({available}){host=}",
         FORMAT_OPENS, NULL, &estimate},
        {"model requires more system memory{host=}", FORMAT_VAGUE, NULL, NULL},
        {"memory layout cannot be allocated", FORMAT_VAGUE, NULL, NULL},
        {"you may not have enough available memory to run this model", FORMAT_VAGUE, NULL, NULL}),
    .source.signs = {"ollama", "Ollama", "OLLAMA_", "llama runner",
                     "layers.offload=", "source=server.go", "source=sched.go"},
    .runs_on = {&ggml_program},
    .is_direct = true,
    .is_application = true,
    .remedies =
        REMEDIES({"leave_margin", "OLLAMA_GPU_OVERHEAD=2147483648",
                  "Ollama planned to use {planned} of the {available} that it found free, and the "
                  "model took more. This sets 2 GiB of each card aside; set it for the server.",
                  0},
                 {"leave_margin", "OLLAMA_GPU_OVERHEAD=2147483648",
                  "Ollama puts as many layers on a card as it estimates to fit. This sets 2 GiB of "
                  "each aside; set it for the server.",
                  0},
                 {"smaller_batch", "Put fewer layers on the card, with the parameter num_gpu",
                  "The rest then run on the CPU, more slowly.", 0},
                 {"shorter_context", "Use a shorter context, with num_ctx or OLLAMA_CONTEXT_LENGTH",
                  "The KV cache grows with it, and with OLLAMA_NUM_PARALLEL.", 0}),
    .host_remedies =
        REMEDIES({"shorter_context", "Use a shorter context, with num_ctx or OLLAMA_CONTEXT_LENGTH",
                  "The KV cache grows with it, and with OLLAMA_NUM_PARALLEL.", 0},
                 {"smaller_model", "Pull a smaller model or quantisation, or free some RAM",
                  "The layers that are not on the card have to fit in RAM. A container or WSL may "
                  "have less than the machine.",
                  0}),
};
