/* What any program may print: CUDA's errors, the host's, and plain words. */
#include "frameworks/messages/programs.h"

const char *const loose_details[] = {
    "allocate {needed}",
    "allocating {needed}",
    "allocation of {needed}",
    "request of {needed}",
    "requested {needed}",
    "requested: {needed}",
    "requested={needed}",
    "requested size {needed}",
    "required: {needed}",
    "need {needed}",
    "needs {needed}",
    "needed {needed}",
    "of size {needed}",
    "free: {free}",
    "free={free}",
    "{free} free",
    "available: {free}",
    "{free} available",
    "total: {capacity}",
    "{capacity} total",
    "on GPU {device#}{gpu=}",
    "on device {device#}{gpu=}",
    "cuda:{device#}{gpu=}",
    "GPU{gpu=}",
    "CUDA{gpu=}",
    "VRAM{gpu=}",
    "device memory{gpu=}",
    "host memory{host=}",
    "falling back{harmless=}",
    "retrying{harmless=}",
    "trying again{harmless=}",
    "skipping batch{harmless=}",
    NULL,
};

const struct program nccl_program = {
    .source.name = "NCCL",
    .source.formats =
        FORMATS({"Failed to CUDA calloc {needed}", FORMAT_OPENS, NULL, NULL},
                {"Failed to CUDA calloc async {needed}", FORMAT_OPENS, NULL, NULL},
                {"Failed to CUDA host alloc {needed}{host=}", FORMAT_OPENS, NULL, NULL},
                {"Cuda failure 'out of memory'", FORMAT_VAGUE, NULL, NULL},
                {"Cuda failure 2 'out of memory'", FORMAT_VAGUE, NULL, NULL}),
    .is_direct = true,
    .is_anonymous = true,
};

const struct program cuda_library_program = {
    .source.name = "a CUDA library",
    .source.formats = FORMATS(
        {"CUBLAS_STATUS_ALLOC_FAILED", FORMAT_VAGUE, NULL, NULL},
        {"CUDNN_STATUS_ALLOC_FAILED", FORMAT_VAGUE, NULL, NULL},
        {"CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED", FORMAT_VAGUE, NULL, NULL},
        {"CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED{host=}", FORMAT_VAGUE, NULL, NULL},
        {"CUSOLVER_STATUS_ALLOC_FAILED", FORMAT_VAGUE, NULL, NULL},
        {"CUSPARSE_STATUS_ALLOC_FAILED", FORMAT_VAGUE, NULL, NULL},
        {"CUFFT_ALLOC_FAILED", FORMAT_VAGUE, NULL, NULL}),
    .is_direct = true,
    .is_anonymous = true,
};

const struct program cuda_program = {
    .source.name = "CUDA",
    .source.formats =
        FORMATS({"CUDA error: out of memory", FORMAT_VAGUE, loose_details, NULL},
                {"CUDA driver error: out of memory", FORMAT_VAGUE, loose_details, NULL},
                {"CUDA runtime error: out of memory", FORMAT_VAGUE, loose_details, NULL},
                {"CUDA failed with error out of memory", FORMAT_VAGUE, loose_details, NULL},
                {"[CUDA]: out of memory", FORMAT_VAGUE, loose_details, NULL},
                {"cudaMalloc failed: out of memory", FORMAT_VAGUE, loose_details, NULL},
                {"CUDA_ERROR_OUT_OF_MEMORY", FORMAT_VAGUE, loose_details, NULL},
                {"cudaErrorMemoryAllocation", FORMAT_VAGUE, loose_details, NULL},
                {"failed to allocate ~({needed}) from device", FORMAT_VAGUE, NULL, NULL},
                {"failed to alloc {needed} on host{host=}", FORMAT_VAGUE, NULL, NULL}),
    .is_direct = true,
    .is_anonymous = true,
};

static const struct meaning page_file = {
    .summaries = {"Windows ran out of RAM and page file together. No GPU was full."},
    .remedies = REMEDIES(
        {"page_file", "Enlarge Windows's page file, or let Windows manage it on a disk with room",
         "Memory on the card counts against it too.", 0},
        {"less_host_memory", "Start fewer loader workers",
         "Each is a process that loads CUDA's libraries anew.", 0}),
};

static const struct meaning shared_files = {
    .summaries = {"The host's /dev/shm was probably full. No GPU was."},
    .remedies = REMEDIES(
        {"less_host_memory", "Give the container more of it, with --shm-size or --ipc=host",
         "Loader workers hand their batches over through it. Fewer workers need less.", 0}),
};

const struct program host_program = {
    .source.name = "the host",
    .source.formats = FORMATS(
        {"DefaultCPUAllocator: ~you tried to allocate {needed}{host=}", FORMAT_OPENS, NULL, NULL},
        {"Unable to allocate {needed} for an array{host=}", FORMAT_OPENS, NULL, NULL},
        {"Out of memory: Kill~process{host=}", FORMAT_OPENS, NULL, NULL},
        {"Detected {pid#} oom-kill event{host=}", FORMAT_OPENS, NULL, NULL},
        {"Detected {pid#} oom_kill event{host=}", FORMAT_OPENS, NULL, NULL},
        {"The paging file is too small{host=}", FORMAT_OPENS, NULL, &page_file},
        {"insufficient shared memory (shm){host=}", FORMAT_OPENS, NULL, &shared_files},
        {"out of shared memory. Please try to raise{host=}", FORMAT_OPENS, NULL, &shared_files},
        {"the node running low on memory{host=}", FORMAT_OPENS, NULL, NULL},
        {"OOMKilled{host=}", FORMAT_LOOSE, NULL, NULL},
        {"oom-kill{host=}", FORMAT_LOOSE, NULL, NULL},
        {"OOM killer{host=}", FORMAT_LOOSE, NULL, NULL},
        {"using all available RAM{host=}", FORMAT_LOOSE, NULL, NULL},
        {"java.lang.OutOfMemoryError{host=}", FORMAT_LOOSE, loose_details, NULL},
        {"Cannot allocate memory{host=}", FORMAT_LOOSE, loose_details, NULL},
        {"bad_alloc{host=}", FORMAT_LOOSE, loose_details, NULL},
        {"MemoryError{host=}", FORMAT_LOOSE, loose_details, NULL}),
    .is_direct = true,
};

#define LOOSE(words)                             \
    {                                            \
        words, FORMAT_LOOSE, loose_details, NULL \
    }

const struct program unknown_program = {
    .source.name = "an unknown program",
    .source.formats =
        FORMATS(LOOSE("out of memory"), LOOSE("out_of_memory"), LOOSE("out-of-memory"),
                LOOSE("OOM"), LOOSE("OutOfMemoryError"), LOOSE("ResourceExhaustedError"),
                LOOSE("out of GPU memory{gpu=}"), LOOSE("out of device memory{gpu=}"),
                LOOSE("out of video memory{gpu=}"), LOOSE("out of CUDA memory{gpu=}"),
                LOOSE("out of VRAM{gpu=}"), LOOSE("out of host memory{host=}"),
                LOOSE("out of RAM{host=}"), LOOSE("GPU out of memory{gpu=}"),
                LOOSE("GPU is out of memory{gpu=}"), LOOSE("GPU ran out of memory{gpu=}"),
                LOOSE("GPU OOM{gpu=}"), LOOSE("CUDA OOM{gpu=}"), LOOSE("not enough memory"),
                LOOSE("not enough free memory"), LOOSE("not have enough memory"),
                LOOSE("not enough GPU{gpu=}~memory"), LOOSE("not enough VRAM{gpu=}"),
                LOOSE("not enough device memory{gpu=}"), LOOSE("insufficient memory"),
                LOOSE("insufficient GPU memory{gpu=}"), LOOSE("insufficient VRAM{gpu=}"),
                LOOSE("insufficient device memory{gpu=}"), LOOSE("memory exhausted"),
                LOOSE("memory allocation failed"), LOOSE("memory allocation error"),
                LOOSE("memory allocation of {needed} failed"), LOOSE("cudaMalloc failed{gpu=}"),
                LOOSE("MEM_OBJECT_ALLOCATION_FAILURE{gpu=}"), LOOSE("failed to allocate {needed}"),
                LOOSE("failed to allocate~memory"), LOOSE("unable to allocate {needed}"),
                LOOSE("unable to allocate~memory"), LOOSE("could not allocate {needed}"),
                LOOSE("could not allocate~memory"), LOOSE("cannot allocate {needed}"),
                LOOSE("can't allocate memory"), LOOSE("tried to allocate {needed}")),
    .is_anonymous = true,
};

/* It prints nothing itself. */
const struct program windows_program = {
    .source.name = "Windows",
    .source.signs = {"C:\\", "D:\\", "E:\\", "F:\\", "c:\\", "\\site-packages", "WinError", ".dll",
                     ".exe "},
};
