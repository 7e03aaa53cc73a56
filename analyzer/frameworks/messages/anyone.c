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
    "cuMem{gpu=}",
    "VRAM{gpu=}",
    "device memory{gpu=}",
    "host memory{host=}",
    "falling back to{harmless=}",
    ", retrying{harmless=}",
    ". Retrying{harmless=}",
    "; retrying{harmless=}",
    "and trying again{harmless=}",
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
                {"CUDA failure 2: out of memory ; GPU={device#}", FORMAT_VAGUE, NULL, NULL},
                {"CUDA_ERROR_OUT_OF_MEMORY", FORMAT_VAGUE, loose_details, NULL},
                {"cuMemAlloc failed: out of memory", FORMAT_VAGUE, loose_details, NULL},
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
        {"srun: error: ~task {pid#}: Out Of Memory{host=}", FORMAT_VAGUE, NULL, NULL},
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

/* clang-format off */
#define LOOSE(words) {words, FORMAT_LOOSE, loose_details, NULL}
#define IN_CASE(words) {words, FORMAT_STATUS, NULL, NULL}

static const struct message_format plain_words[] = {
    LOOSE("out of memory"), LOOSE("out_of_memory"), LOOSE("out-of-memory"), LOOSE("OOM"),
    LOOSE("OutOfMemoryError"), LOOSE("ResourceExhaustedError"), LOOSE("out of available memory"),
    LOOSE("out of free memory"),

    LOOSE("out of GPU{gpu=}~memory"), LOOSE("out of device memory{gpu=}"),
    LOOSE("out of video memory{gpu=}"), LOOSE("out of CUDA memory{gpu=}"),
    LOOSE("out of VRAM{gpu=}"), LOOSE("out of host memory{host=}"),
    LOOSE("out of system memory{host=}"), LOOSE("out of RAM{host=}"),

    LOOSE("not enough memory"), LOOSE("not enough free memory"),
    LOOSE("not enough available memory"), LOOSE("not have enough memory"),
    LOOSE("not enough GPU{gpu=}~memory"), LOOSE("not enough VRAM{gpu=}"),
    LOOSE("not enough device memory{gpu=}"), LOOSE("not enough video memory{gpu=}"),
    LOOSE("have enough GPU RAM{gpu=}"), LOOSE("have enough GPU memory{gpu=}"),
    LOOSE("have enough VRAM{gpu=}"), LOOSE("not enough RAM{host=}"),
    LOOSE("not enough system memory{host=}"),

    LOOSE("insufficient memory"), LOOSE("insufficient GPU memory{gpu=}"),
    LOOSE("insufficient VRAM{gpu=}"), LOOSE("insufficient device memory{gpu=}"),
    LOOSE("memory exhausted"), LOOSE("VRAM exhausted{gpu=}"), LOOSE("memory is full"),
    LOOSE("memory limit exceeded"), LOOSE("exceeds available memory"),
    LOOSE("exceeded available memory"),

    LOOSE("memory allocation failed"), LOOSE("memory allocation error"),
    LOOSE("allocation of {needed} failed"), LOOSE("cudaMalloc failed{gpu=}"),
    LOOSE("MEM_OBJECT_ALLOCATION_FAILURE{gpu=}"), LOOSE("No executable batch size found{gpu=}"),
    LOOSE("error allocating {needed}"), LOOSE("tried to allocate {needed}"),

    LOOSE("failed to allocate {needed}"), LOOSE("failed to allocate~memory"),
    LOOSE("unable to allocate {needed}"), LOOSE("unable to allocate~memory"),
    LOOSE("could not allocate {needed}"), LOOSE("could not allocate~memory"),
    LOOSE("cannot allocate {needed}"), LOOSE("can't allocate memory"),

    /* Programs that run well print these too. */
    IN_CASE("if you are running out of memory"), IN_CASE("if you run out of memory"),
    IN_CASE("may run out of memory"), IN_CASE("might run out of memory"), IN_CASE("may cause OOM"),
    IN_CASE("may lead to OOM"), IN_CASE("to avoid OOM"), IN_CASE("to avoid out of memory"),
    IN_CASE("to avoid running out of memory"),
    {0},
};
/* clang-format on */

const struct program unknown_program = {
    .source = {.name = "an unknown program", .formats = plain_words},
    .is_anonymous = true,
};

/* It prints nothing itself. */
const struct program windows_program = {
    .source.name = "Windows",
    .source.signs = {"C:\\", "D:\\", "E:\\", "F:\\", "c:\\", "\\site-packages", "WinError", ".dll",
                     ".exe "},
};
