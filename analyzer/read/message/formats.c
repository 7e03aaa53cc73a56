#include "read/message/formats.h"

static const char *const pytorch_details[] = {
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
    NULL,
};

/* Under throw_on_cudamalloc_oom. */
static const char *const pytorch_rejection_details[] = {"Requested size: {needed}", NULL};

static const char *const pytorch_async_details[] = {
    "Currently allocated: {allocated}", "Requested: {needed}",         "Device limit: {capacity}",
    "Free (according to CUDA): {free}", "memory fraction) ~: {limit}", NULL,
};

static const char *const bfc_details[] = {
    "(rounded to {needed#})",
    "this is not a failure{harmless=}",
    "pool size {reserved}, pool limit {pool_limit}",
    "Total bytes in pool: {reserved}",
    /* As one, because each bin's line has an "in use:" too. */
    "Limit: {pool_limit}~InUse: {allocated}",
    /* Older versions print plain bytes. */
    "total_region_allocated_bytes_: {reserved#}",
    "Total bytes in pool: {reserved#}",
    "Limit: {pool_limit#}~InUse: {allocated#}",
    NULL,
};

static const char *const tensorflow_details[] = {
    "device:GPU:{device#}",
    "device:CPU:{host=}",
    NULL,
};

static const char *const xla_details[] = {"on device ordinal {device#}", NULL};
static const char *const cupy_details[] = {"limit set to: {limit}", NULL};
static const char *const rmm_details[] = {"failed to allocate {needed}", NULL};

/* Where two rows match at one place, the first wins. */
const struct message_format message_formats[] = {
    {"out of memory. Tried to allocate {needed}", SOURCE_PYTORCH, FORMAT_OPENS, pytorch_details},
    {"Tried to allocate {needed} (GPU {device#}", SOURCE_PYTORCH, FORMAT_OPENS, pytorch_details},
    {"Tried to allocate {needed}. GPU {device#}", SOURCE_PYTORCH, FORMAT_OPENS, pytorch_details},
    {"Tried to allocate more than 1EB{absurd=}", SOURCE_PYTORCH, FORMAT_OPENS, NULL},
    {"out of memory. Allocation was preemptively rejected{limited=}", SOURCE_PYTORCH, FORMAT_OPENS,
     pytorch_rejection_details},
    {"Allocation on device {device#} would exceed allowed memory", SOURCE_PYTORCH_ASYNC,
     FORMAT_OPENS, pytorch_async_details},
    {"OutOfMemoryError: Allocation on device", SOURCE_PYTORCH_ASYNC, FORMAT_VAGUE, NULL},
    {"CUDA out of memory", SOURCE_PYTORCH, FORMAT_VAGUE, NULL},
    {"cuda runtime error (2): out of memory", SOURCE_PYTORCH, FORMAT_VAGUE, NULL},

    {"DefaultCPUAllocator: ~you tried to allocate {needed}{host=}", SOURCE_HOST, FORMAT_OPENS,
     NULL},
    {"MemoryError: Unable to allocate {needed} for an array{host=}", SOURCE_HOST, FORMAT_OPENS,
     NULL},
    {"Out of memory: Killed process{host=}", SOURCE_HOST, FORMAT_OPENS, NULL},
    {"Detected {pid#} oom-kill event{host=}", SOURCE_HOST, FORMAT_OPENS, NULL},
    {"Detected {pid#} oom_kill event{host=}", SOURCE_HOST, FORMAT_OPENS, NULL},

    {"Allocator (GPU_{device#}_bfc) ran out of memory trying to allocate {requested}",
     SOURCE_TENSORFLOW, FORMAT_OPENS_BFC, bfc_details},
    {"host_bfc) ran out of memory trying to allocate {requested}{host=}", SOURCE_TENSORFLOW,
     FORMAT_OPENS_BFC, bfc_details},
    {"cpu) ran out of memory trying to allocate {requested}{host=}", SOURCE_TENSORFLOW,
     FORMAT_OPENS_BFC, bfc_details},
    {"Stats: ~Limit: {pool_limit}~InUse: {allocated}", SOURCE_TENSORFLOW, FORMAT_RESUMES_BFC, NULL},
    {"Stats: ~Limit: {pool_limit#}~InUse: {allocated#}", SOURCE_TENSORFLOW, FORMAT_RESUMES_BFC,
     NULL},
    {"OOM when allocating tensor with shape[{shape}] and type {type}", SOURCE_TENSORFLOW,
     FORMAT_RESTATES_BFC, tensorflow_details},
    {"OOM when allocating tensor", SOURCE_TENSORFLOW, FORMAT_RESTATES_BFC, tensorflow_details},

    {"Out of memory allocating {needed} (allocated so far: {allocated}", SOURCE_CUPY, FORMAT_OPENS,
     cupy_details},
    {"out of memory to allocate {needed} (total", SOURCE_CUPY, FORMAT_OPENS, NULL},

    {"Out of memory while trying to allocate {needed}", SOURCE_JAX, FORMAT_RESTATES_BFC, NULL},
    {"RESOURCE_EXHAUSTED: Out of memory allocating {needed}", SOURCE_JAX, FORMAT_RESTATES_BFC,
     NULL},
    {"Failed to allocate request for {needed}", SOURCE_JAX, FORMAT_RESTATES_BFC, xla_details},

    /* A pool's error quotes the one from the resource under it. */
    {"bad_alloc: out_of_memory", SOURCE_RMM, FORMAT_VAGUE, rmm_details},

    {"allocating {needed} on device {device#}: cudaMalloc failed", SOURCE_GGML, FORMAT_OPENS, NULL},
    {"Try to set subdivisions=", SOURCE_DARKNET, FORMAT_OPENS, NULL},

    {"Failed to CUDA calloc {needed}", SOURCE_NCCL, FORMAT_OPENS, NULL},
    {"Failed to CUDA calloc async {needed}", SOURCE_NCCL, FORMAT_OPENS, NULL},
    {"Failed to CUDA host alloc {needed}{host=}", SOURCE_NCCL, FORMAT_OPENS, NULL},
    {"Cuda failure ~out of memory", SOURCE_NCCL, FORMAT_VAGUE, NULL},

    {"CUBLAS_STATUS_ALLOC_FAILED", SOURCE_LIBRARY, FORMAT_VAGUE, NULL},
    {"CUDNN_STATUS_ALLOC_FAILED", SOURCE_LIBRARY, FORMAT_VAGUE, NULL},
    {"CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED", SOURCE_LIBRARY, FORMAT_VAGUE, NULL},
    {"CUSOLVER_STATUS_ALLOC_FAILED", SOURCE_LIBRARY, FORMAT_VAGUE, NULL},
    {"CUSPARSE_STATUS_ALLOC_FAILED", SOURCE_LIBRARY, FORMAT_VAGUE, NULL},
    {"CUFFT_ALLOC_FAILED", SOURCE_LIBRARY, FORMAT_VAGUE, NULL},

    {"CUDA error: out of memory", SOURCE_CUDA, FORMAT_VAGUE, NULL},
    {"CUDA driver error: out of memory", SOURCE_CUDA, FORMAT_VAGUE, NULL},
    {"[CUDA]: out of memory", SOURCE_CUDA, FORMAT_VAGUE, NULL},
    {"cudaMalloc failed: out of memory", SOURCE_CUDA, FORMAT_VAGUE, NULL},
    {"CUDA_ERROR_OUT_OF_MEMORY", SOURCE_CUDA, FORMAT_VAGUE, NULL},
    {"cudaErrorMemoryAllocation", SOURCE_CUDA, FORMAT_VAGUE, NULL},
};

const size_t message_format_count = COUNT_OF(message_formats);
_Static_assert(COUNT_OF(message_formats) <= 64, "the scanner keeps a set of formats in a word");
