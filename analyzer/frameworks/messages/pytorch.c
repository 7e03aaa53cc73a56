#include "frameworks/messages/programs.h"

static const char *const details[] = {
    /* Up to 2.0. "Cached" leaves out the allocated bytes, and "reserved" includes them. */
    "(GPU {device#};",
    "{capacity} total capacity",
    "{allocated} already allocated",
    "{free} free",
    "{limit} allowed",
    "{idle} cached",
    "{reserved} reserved in total",
    /* From 2.1, which misspells "capacity". */
    "GPU {device#} has",
    "total capacity of {capacity}",
    "total capacty of {capacity}",
    "of which {free}",
    "this process has {own}",
    "Process {pid#} has {process}",
    "{allocated} is allocated by PyTorch",
    "with {private} allocated in private pools",
    "{idle} is reserved by PyTorch",
    "expandable_segments is enabled{expandable=}",
    /* What trainers add where they go on. */
    "skipping batch{harmless=}",
    "attempting to recover from OOM{harmless=}",
    NULL,
};

static const char *const warning_details[] = {"(free: {free#}, total: {capacity#})", NULL};

static const char *const summary_details[] = {
    "CUDA OOMs: {ooms#}",
    "Allocated memory {allocated} {peak_allocated}",
    "Active memory", /* It keeps the next rows within reach. */
    "GPU reserved memory {reserved} {peak_reserved}",
    "Non-releasable memory {stranded}",
    NULL,
};

static const struct meaning summary = {
    .summaries = {"The table is of the moment when it was printed, and not of a failure. Since its "
                  "counters were reset, at most {peak_allocated} was allocated and {peak_reserved} "
                  "reserved.",
                  "The table is cut off before its figures."},
};

static const struct remedy remedies[] = {
    {"smaller_model", "Load the model in bfloat16, or quantised to 8 or 4 bits",
     "It failed while the weights were being placed, so the batch size is not the trouble.",
     WORK_LOADING},
    {"smaller_batch", "Use a smaller batch or shorter inputs",
     "Activations shrink with both, and gradient accumulation keeps the effective batch.",
     WORK_TRAINING},
    {"smaller_batch", "Use a smaller batch, shorter inputs or a lower resolution",
     "The memory beside the weights grows with each.", WORK_UNTOLD | WORK_INFERENCE},
    {"smaller_model", "Run the model in lower precision, under torch.inference_mode()",
     "float16 or bfloat16 halves float32's weights, and quantising to 4 bits leaves an eighth.",
     WORK_INFERENCE},
    {"offload", "Offload part of the model to the host, or spread it over several cards",
     "Transformers does that with device_map=\"auto\", and Diffusers with "
     "enable_model_cpu_offload().",
     WORK_INFERENCE | WORK_LOADING},
    {"offload", "If this is inference, use lower precision or offload to the host",
     "Load the model in float16 or quantised, or turn on the program's low-VRAM mode.",
     WORK_UNTOLD},
    {"less_memory", "Use bfloat16 autocast or activation checkpointing",
     "Both shrink the activations. Evaluate under torch.no_grad(), and keep loss.item(), not loss.",
     WORK_TRAINING},
    {"less_memory", "If this is training, use bfloat16 autocast or recompute activations",
     "Both shrink what is kept for the backward pass.", WORK_UNTOLD},
    {0},
};

const struct program pytorch_program = {
    .source.name = "PyTorch",
    .source.formats =
        FORMATS({"out of memory. Tried to allocate {needed}", FORMAT_OPENS, details, NULL},
                {"Tried to allocate {needed} (GPU {device#}", FORMAT_OPENS, details, NULL},
                {"Tried to allocate {needed}. GPU {device#}", FORMAT_OPENS, details, NULL},
                {"Tried to allocate more than 1EB{absurd=}", FORMAT_OPENS, NULL, NULL},
                /* Under throw_on_cudamalloc_oom. */
                {"out of memory. Allocation was preemptively rejected{limited=}", FORMAT_OPENS,
                 DETAILS("Requested size: {needed}"), NULL},
                /* It then empties its cache and tries again. */
                {"memory allocation failed with OOM on device {device#} while trying to allocate "
                 "{needed}{harmless=}",
                 FORMAT_OPENS, warning_details, NULL},
                {"memory mapping failed with OOM on device {device#} while trying to map "
                 "{needed}{harmless=}{expandable=}",
                 FORMAT_OPENS, warning_details, NULL},
                {"PyTorch CUDA memory summary, device ID {device#}", FORMAT_STATUS, summary_details,
                 &summary},
                {"CUDA out of memory", FORMAT_VAGUE, loose_details, NULL},
                {"cuda runtime error (2): out of memory", FORMAT_VAGUE, NULL, NULL}),
    .source.signs = {"-packages/torch/", "-packages\\torch\\", "torch.OutOfMemoryError",
                     "torch.cuda.", "torch.AcceleratorError", "TORCH_USE_CUDA_DSA"},
    .framework = &pytorch_framework,
    .remedies = remedies,
};

const struct program pytorch_async_program = {
    .source.name = "PyTorch (cudaMallocAsync)",
    .source.formats =
        FORMATS({"Allocation on device {device#} would exceed allowed memory", FORMAT_OPENS,
                 DETAILS("Currently allocated: {allocated}", "Requested: {needed}",
                         "Device limit: {capacity}", "Free (according to CUDA): {free}",
                         "memory fraction) ~: {limit}"),
                 NULL},
                {"OutOfMemoryError: Allocation on device", FORMAT_VAGUE, NULL, NULL}),
    .framework = &pytorch_framework,
    .remedies = remedies,
};
