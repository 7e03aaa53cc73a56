/* Kernels that run out of a fixed store of their own, however much of the card is free. */
#include "frameworks/messages/programs.h"

static const struct meaning shared_memory = {
    .summaries = {"The kernel needs {needed} of shared memory for each block of threads, and this "
                  "GPU has {limit}. That store is on the chip, so freeing GPU memory or a smaller "
                  "batch cannot help.",
                  "The kernel needs more shared memory for each block of threads than this GPU "
                  "has. That store is on the chip, so freeing GPU memory cannot help."},
    .remedies = REMEDIES({"smaller_tiles", "Lower num_stages, or the kernel's block sizes",
                          "Shared memory grows with both. If the kernel is a library's, choose "
                          "another of its back ends, or a version that is tuned for this GPU.",
                          0}),
};

static const char *const shared_details[] = {
    "Required: {needed#}, Hardware limit: {limit#}",
    "Required: {needed#} Hardware limit: {limit#}",
    "Ignoring this choice{harmless=}",
    NULL,
};

const struct program triton_program = {
    .source.name = "Triton",
    .source.formats = FORMATS(
        {"out of resource: shared memory{shared=}", FORMAT_OPENS, shared_details, &shared_memory},
        {"out of resource: triton_{shared=}", FORMAT_OPENS, shared_details, &shared_memory}),
};

static const struct meaning workspace = {
    .summaries = {"FlashInfer's workspace, which has a fixed size, had no room for {needed}. The "
                  "card itself may have had room."},
    .remedies =
        REMEDIES({"raise_limit", "Give FlashInfer a workspace of well over {needed}",
                  "SGLANG_FLASHINFER_WORKSPACE_SIZE and VLLM_FLASHINFER_WORKSPACE_BUFFER_SIZE take "
                  "bytes. Or choose another attention back end.",
                  0},
                 {"smaller_batch", "Prefill fewer tokens or requests at once",
                  "What the workspace must hold grows with the batch.", 0}),
};

const struct program flashinfer_program = {
    .source.name = "FlashInfer",
    .source.formats = FORMATS(
        {"Failed to allocate memory for ~with size {needed#} and alignment{limited=}", FORMAT_OPENS,
         NULL, &workspace},
        {"Buffer overflow when allocating memory for ~with size {needed#} and alignment{limited=}",
         FORMAT_OPENS, NULL, &workspace}),
};
