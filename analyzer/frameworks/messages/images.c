/* Applications that make images and video, on PyTorch. */
#include "frameworks/messages/programs.h"

static const struct meaning tiled = {
    .summaries =
        {"The VAE could not work on the whole image at once, so ComfyUI went on in tiles."},
    .remedies = REMEDIES({"smaller_batch", "Use the tiled VAE nodes from the start",
                          "That saves the attempt that fails.", 0}),
};

const struct program comfyui_program = {
    .source.name = "ComfyUI",
    .source.formats = FORMATS(
        {"Ran out of memory when regular VAE{harmless=}", FORMAT_OPENS, NULL, &tiled},
        {"Got an OOM, unloading all loaded models", FORMAT_VAGUE, NULL, NULL},
        {"Exception during processing !!! Allocation on device", FORMAT_VAGUE, NULL, NULL},
        {"Allocation on device This error means you ran out of memory", FORMAT_VAGUE, NULL, NULL}),
    .source.signs = {"ComfyUI", "comfyui", "/comfy/", "\\comfy\\", "Got an OOM, unloading",
                     "!!! Exception during processing"},
    .runs_on = {&pytorch_program, &pytorch_async_program},
    .is_application = true,
    .remedies = REMEDIES(
        {"offload", "Start ComfyUI with --reserve-vram 2, or with --lowvram",
         "It then offloads more of the model to the host, and keeps room for the work.", 0},
        {"smaller_model", "Load the model in lower precision, such as fp8 or a GGUF quantisation",
         "fp8 weights take half of fp16's.", 0},
        {"smaller_batch", "Lower the resolution, the frames or the batch size",
         "If it is the VAE that fails, use its tiled nodes.", 0}),
};

const struct program web_ui_program = {
    .source.name = "Stable Diffusion web UI",
    .source.signs = {"stable-diffusion-webui", "modules/call_queue.py", "modules\\call_queue.py",
                     "*** Error completing request"},
    .runs_on = {&pytorch_program, &pytorch_async_program},
    .is_application = true,
    .remedies = REMEDIES(
        {"offload", "Add --medvram or --lowvram to COMMANDLINE_ARGS",
         "They offload the parts of the model that are not in use to the host.", 0},
        {"smaller_model", "Use lower precision: leave out --no-half and --precision full",
         "Those double the weights. --xformers or --opt-sdp-attention also shrinks attention.", 0},
        {"smaller_batch", "Lower the resolution or the batch size", "Upscale afterwards, in tiles.",
         0}),
};
