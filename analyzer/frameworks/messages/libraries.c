/* Libraries for arrays, tables, trees and search, and the smaller frameworks. */
#include "frameworks/messages/programs.h"

const struct program cupy_program = {
    .source.name = "CuPy",
    .source.formats =
        FORMATS({"Out of memory allocating {needed} (allocated so far: {allocated}", FORMAT_OPENS,
                 DETAILS("limit set to: {limit}"), NULL},
                {"out of memory to allocate {needed} (total", FORMAT_OPENS, NULL, NULL}),
    .source.signs = {"-packages/cupy/", "cupy_backends", "cupy.cuda."},
    .framework = &cupy_framework,
};

const struct program rmm_program = {
    .source.name = "RMM",
    /* A pool's error quotes the one from the resource under it. */
    .source.formats = FORMATS({"bad_alloc: out_of_memory", FORMAT_VAGUE,
                               DETAILS("RMM failure at", "Maximum pool size", "CUDA error",
                                       "failed to allocate {needed}"),
                               NULL},
                              {"Maximum pool size exceeded", FORMAT_VAGUE, loose_details, NULL}),
    .source.signs = {"include/rmm/", "-packages/cudf/", "-packages/cuml/"},
    .remedies = REMEDIES(
        {"raise_limit", "Raise maximum_pool_size, if rmm.reinitialize() sets one", LIMIT_REASON, 0},
        {"smaller_batch", "Work in smaller partitions, or let data spill",
         "CUDF_SPILL=on and rmm.reinitialize(managed_memory=True) both use host memory as well.",
         0}),
};

const struct program xgboost_program = {
    .source.name = "XGBoost",
    .source.formats = FORMATS({"Memory allocation error on worker", FORMAT_OPENS,
                               DETAILS("Free memory: {free}", "Free memory: {free#}",
                                       "Requested memory: {needed}", "Requested memory: {needed#}"),
                               NULL}),
    .source.signs = {"XGBoostError", "libxgboost", "-packages/xgboost/"},
    .is_direct = true,
    .remedies = REMEDIES({"less_memory",
                          "Build the data as a QuantileDMatrix, and lower max_bin or max_depth",
                          "That matrix keeps only the binned values, and the histograms grow with "
                          "the bins and the nodes.",
                          0},
                         {"offload", "Use external memory, or several cards through Dask",
                          "ExtMemQuantileDMatrix, from XGBoost 3.0 on, keeps the data on the host "
                          "and fetches it in batches.",
                          0}),
};

const struct program faiss_program = {
    .source.name = "Faiss",
    .source.formats = FORMATS({"StandardGpuResources: alloc fail type", FORMAT_OPENS,
                               DETAILS("dev {device#} space", "size {needed}"), NULL}),
    .source.signs = {"faiss::gpu", "-packages/faiss/"},
    .remedies = REMEDIES(
        {"smaller_batch", "Add and search in smaller batches",
         "Each call takes scratch memory in proportion to its vectors.", 0},
        {"less_memory", "Store the index compressed, or shard it over several cards",
         "useFloat16 halves a flat index, and product quantisation leaves a few bytes a vector.",
         0}),
};

const struct program paddle_program = {
    .source.name = "PaddlePaddle",
    .source.formats = FORMATS({"Out of memory error on GPU {device#}. Cannot allocate {needed}",
                               FORMAT_OPENS, DETAILS("available memory is only {free}"), NULL}),
    .source.signs = {"-packages/paddle/", "paddle::"},
    .remedies = REMEDIES({"smaller_batch", "Use a smaller batch or smaller inputs",
                          "The memory beside the weights grows with both.", 0}),
};

const struct program darknet_program = {
    .source.name = "Darknet",
    .source.formats = FORMATS({"Try to set subdivisions=", FORMAT_OPENS, NULL, NULL}),
    .is_direct = true,
    .remedies = REMEDIES({"smaller_batch", "Raise subdivisions in the cfg file",
                          "Memory follows batch divided by subdivisions. Then lower width and "
                          "height, or set random=0.",
                          0}),
};
