/* ONNX Runtime and TensorRT, which run exported models. */
#include "frameworks/messages/programs.h"

static const struct meaning arena = {
    .summaries =
        {"ONNX Runtime's arena could not grow by {needed}. The message does not say what filled "
         "the card, nor whether this node ran on the CPU, whose arena fails in the same words."},
};

static const struct meaning capped_arena = {
    .summaries =
        {"ONNX Runtime's arena had {available} left under its limit, and needed {needed}."},
    .remedies = REMEDIES({"raise_limit",
                          "Raise gpu_mem_limit in the CUDA provider's options, or leave it out",
                          LIMIT_REASON, 0},
                         {"smaller_batch", "Use a smaller batch or smaller inputs",
                          "A node's outputs and scratch memory grow with both.", 0}),
};

const struct program onnx_runtime_program = {
    .source.name = "ONNX Runtime",
    .source.formats = FORMATS(
        {"Failed to allocate memory for requested buffer of size {needed#}", FORMAT_OPENS, NULL,
         &arena},
        {"Available memory of {available#} is smaller than requested bytes of{limited=} {needed#}",
         FORMAT_OPENS, NULL, &capped_arena}),
    .source.signs = {"onnxruntime", "ONNXRuntimeError"},
    .remedies = REMEDIES(
        {"smaller_batch", "Use a smaller batch or smaller inputs",
         "A node's outputs and scratch memory grow with both.", 0},
        {"less_memory",
         "Set arena_extend_strategy to kSameAsRequested, and cudnn_conv_use_max_workspace to 0",
         "These are options of the CUDA provider. By default the arena doubles as it grows, and "
         "each session has its own.",
         0}),
};

static const struct meaning tactic = {
    .summaries = {"While it built the engine, TensorRT passed over a way to run a layer, for lack "
                  "of memory."},
};

const struct program tensorrt_program = {
    .source.name = "TensorRT",
    .source.formats = FORMATS(
        {"Requested amount of GPU memory ({needed}) could not be allocated", FORMAT_OPENS, NULL,
         NULL},
        {"OutOfMemory (Requested size was {needed}", FORMAT_OPENS, NULL, NULL},
        {"Tactic Device request: {needed} Available: {free}{harmless=}", FORMAT_OPENS, NULL,
         &tactic},
        {"insufficient memory on requested size of{harmless=}", FORMAT_VAGUE, NULL, &tactic},
        {"Cuda Runtime (out of memory)", FORMAT_VAGUE, NULL, NULL},
        {"Cuda Error in ~: 2 (out of memory)", FORMAT_VAGUE, NULL, NULL},
        {"Error Code 2: OutOfMemory", FORMAT_VAGUE, NULL, NULL},
        {"Engine generation completed{harmless=}", FORMAT_FOLLOWS, NULL, NULL},
        {"Could not find any implementation for node{fatal=}", FORMAT_FOLLOWS, NULL, NULL}),
    .source.signs = {"[TRT]", "[TensorRT]", "nvinfer1", "trtexec"},
    .is_direct = true,
    .remedies = REMEDIES(
        {"smaller_batch", "Build the engine for a smaller batch, or smaller maximum shapes",
         "It sets memory aside for the largest shapes of its profile.", 0},
        {"smaller_model", "Build it in FP16, or lower",
         "That halves the weights and the activations.", 0},
        {"cap_pool", "While building, limit the workspace: trtexec --memPoolSize=workspace:2048",
         "By default the builder may try tactics that take the whole card.", 0}),
};
