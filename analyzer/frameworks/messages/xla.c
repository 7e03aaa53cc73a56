/* TensorFlow and JAX, and the BFC allocator that they share. */
#include "frameworks/messages/programs.h"

static const char *const bfc_details[] = {
    "(rounded to {needed#})",
    "this is not a failure{harmless=}",
    NULL,
};

static const char *const tensor_details[] = {"device:GPU:{device#}", "device:CPU:{host=}", NULL};

const struct program bfc_program = {
    .source.name = "TensorFlow",
    .source.formats =
        FORMATS({"Allocator (GPU_{device#}_bfc) ran out of memory trying to allocate {requested}",
                 FORMAT_OPENS_BFC, bfc_details, NULL},
                {"host_bfc) ran out of memory trying to allocate {requested}{host=}",
                 FORMAT_OPENS_BFC, bfc_details, NULL},
                {"cpu) ran out of memory trying to allocate {requested}{host=}", FORMAT_OPENS_BFC,
                 bfc_details, NULL},
                {"pool size {reserved}, pool limit {pool_limit}", FORMAT_RESUMES_BFC, NULL, NULL},
                {"Total bytes in pool: {reserved}", FORMAT_RESUMES_BFC, NULL, NULL},
                /* As one, because each bin's line has an "in use:" too. */
                {"Limit: {pool_limit}~InUse: {allocated}", FORMAT_RESUMES_BFC, NULL, NULL},
                /* Older versions print plain bytes. */
                {"total_region_allocated_bytes_: {reserved#}", FORMAT_RESUMES_BFC, NULL, NULL},
                {"Total bytes in pool: {reserved#}", FORMAT_RESUMES_BFC, NULL, NULL},
                {"Limit: {pool_limit#}~InUse: {allocated#}", FORMAT_RESUMES_BFC, NULL, NULL}),
    .framework = &tensorflow_framework,
};

const struct program tensorflow_program = {
    .source.name = "TensorFlow",
    .source.formats =
        FORMATS({"OOM when allocating tensor with shape[{shape}] and type {type}",
                 FORMAT_RESTATES_BFC, tensor_details, NULL},
                {"OOM when allocating tensor", FORMAT_RESTATES_BFC, tensor_details, NULL},
                {"Dst tensor is not initialized", FORMAT_VAGUE, NULL, NULL}),
    .source.signs = {"-packages/tensorflow/", "-packages\\tensorflow\\", "tensorflow.python.",
                     "tensorflow/core/", "Graph execution error", "tensorflow/stream_executor"},
    .framework = &tensorflow_framework,
    .runs_on = {&bfc_program, &jax_program},
};

const struct program jax_program = {
    .source.name = "JAX",
    .source.formats = FORMATS(
        {"Out of memory while trying to allocate {needed}", FORMAT_RESTATES_BFC, NULL, NULL},
        {"RESOURCE_EXHAUSTED: Out of memory allocating {needed}", FORMAT_RESTATES_BFC, NULL, NULL},
        {"Failed to allocate request for {needed}", FORMAT_RESTATES_BFC,
         DETAILS("on device ordinal {device#}"), NULL}),
    .source.signs = {"jaxlib", "jax/_src/", "JaxRuntimeError", "XlaRuntimeError",
                     "external/xla/xla/", "external/tsl/", "external/org_tensorflow/", "jax._src"},
    .framework = &jax_framework,
    .runs_on = {&bfc_program},
};
