#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "pools/adapters.h"
#include "pools/pytorch/pytorch.h"
#include "stack/stack.h"
#include "writer/definitions.h"
#include "writer/recorder.h"

#define NATIVE_ALLOCATOR TORCH_NAMESPACE "6Native22NativeCachingAllocator"

/* c10::Allocator starts with its two destructors and then allocate, in every version so far. */
#define ALLOCATE_SLOT 2

#define CURRENT_DEVICE (-1)

/* c10::cuda::CUDAStream, which is returned by value. */
struct torch_stream {
    word device;
    word id;
};

static struct {
    struct module module;
    atomic_bool is_attached;
    char version[VERSION_SIZE];
    RETURNS_OBJECT((*allocate), void *allocator, size_t size);
    void *(*raw_allocate)(void *allocator, size_t size);
    void *(*raw_allocate_on_stream)(void *allocator, size_t size, CUstream stream);
    struct torch_stream (*current_stream)(int device);
    CUstream (*stream_handle)(const struct torch_stream *stream);
} torch;

struct symbol torch_method(const struct torch_library *library, const char *name)
{
    char pattern[256];

    snprintf(pattern, sizeof pattern, "_ZN*" NATIVE_ALLOCATOR "%s*", name);
    return symbol_table_find(&library->symbols, pattern);
}

bool torch_wrap_method(const struct torch_library *library, const char *name, void *wrapper,
                       void *original)
{
    void **slot = virtual_slot(library->virtual_table, torch_method(library, name).address);

    return patch_slot(&library->module, slot, wrapper, original);
}

/* The tracker reports the stream by itself, which saves two calls. */
static CUstream current_stream(void)
{
    if (torch_tracker_is_on() || !torch.current_stream || !torch.stream_handle)
        return NULL;

    struct torch_stream stream = torch.current_stream(CURRENT_DEVICE);
    return torch.stream_handle(&stream);
}

static bool begin_request(void *allocator, size_t size, const CUstream *stream)
{
    KEEP_ERRNO;

    /* An OOM observer can allocate from within a request. */
    if (!size || this_request.pool_on || !torch_is_caching())
        return false;
    torch_tracker_start(allocator);
    this_request = (struct pool_request){
        .size = size,
        .stream = stream ? *stream : current_stream(),
        .stack = stack_capture(),
        .segment_flags = size <= TORCH_SMALL_REQUEST ? VRT_SEGMENT_SMALL : 0,
        .reports_segments = torch_tracker_is_on(),
    };
    this_request.private_pool = torch_private_pool_of_stream(this_request.stream);
    this_request.pool_on = torch_pool_on;
    return true;
}

static void end_request(const bool *began)
{
    KEEP_ERRNO;

    if (*began)
        pool_end_request(torch_progress.device);
}

/* It ends with the block, also when PyTorch throws its OutOfMemoryError through it. */
#define REQUEST(allocator, size, stream)                             \
    __attribute__((cleanup(end_request), unused)) const bool began = \
        begin_request(allocator, size, stream)

static RETURNS_OBJECT(allocate, void *allocator, size_t size)
{
    REQUEST(allocator, size, NULL);
    return FORWARD_OBJECT(torch.allocate, allocator, size);
}

static void *raw_allocate(void *allocator, size_t size)
{
    REQUEST(allocator, size, NULL);
    return torch.raw_allocate(allocator, size);
}

static void *raw_allocate_on_stream(void *allocator, size_t size, CUstream stream)
{
    REQUEST(allocator, size, &stream);
    return torch.raw_allocate_on_stream(allocator, size, stream);
}

static uint32_t claim_call(const struct device *device)
{
    if (!torch.is_attached || !stack_passes_through(&torch.module) || !torch_is_caching())
        return 0;
    this_request.reports_segments = torch_tracker_is_on();
    return torch_pool_on(device);
}

static bool (*grad_is_enabled)(void);

bool torch_grad_is_off(void)
{
    return grad_is_enabled && !grad_is_enabled();
}

void torch_describe(void)
{
    static PER_PROCESS bool has_version;

    if (*torch.version && !has_version)
        define_property("pytorch_version", torch.version);
    has_version = true;
    if (torch.is_attached)
        torch_environment_describe();
}

static void wrap_requests(const struct torch_library *library, void **virtual_table)
{
    if (!library->virtual_table.address) {
        patch_slot(&library->module, virtual_table + ALLOCATE_SLOT, allocate,
                   (void **)&torch.allocate);
        return;
    }
    if (!torch_wrap_method(library, "8allocateEm", allocate, &torch.allocate))
        record_note(
            "This PyTorch's allocator has an unknown shape, so requested sizes are missing.");
    torch_wrap_method(library, "9raw_allocEm", raw_allocate, &torch.raw_allocate);
    torch_wrap_method(library, "21raw_alloc_with_streamEmP", raw_allocate_on_stream,
                      &torch.raw_allocate_on_stream);
}

static void attach_to_allocator(struct torch_library *library, void *handle, void **virtual_table)
{
    if (!torch_blocks_attach(library)) {
        record_note(
            "This PyTorch does not report its blocks, so its cache shows as direct memory.");
        return;
    }
    symbol_table_open(&library->symbols, &library->module);
    library->virtual_table = symbol_table_find(&library->symbols, "_ZTVN" NATIVE_ALLOCATOR "E");
    torch.module = library->module;
    torch.current_stream = loader_symbol(handle, "_ZN3c104cuda20getCurrentCUDAStreamEa");
    grad_is_enabled = loader_symbol(handle, "_ZN3c108GradMode10is_enabledEv");
    torch.stream_handle = loader_symbol(handle, "_ZNK3c104cuda10CUDAStream6streamEv");
    if (!torch_tracker_find(library) && !torch_deferred_frees_attach(library))
        record_note("This PyTorch does not show deferred frees, so they count as done at once.");
    if (!torch_private_pools_attach(library)) {
        record_note("This PyTorch's libc10_cuda.so is stripped or unknown, so the trace lacks its "
                    "private pools, memory fractions and the sizes of raw requests.");
    }
    torch_environment_attach(library, handle, torch.version);
    torch_settings_attach(library);
    wrap_requests(library, virtual_table);
    symbol_table_close(&library->symbols);
    torch.is_attached = true;
}

static bool is_native_backend(void **virtual_table)
{
    const char *const *type = virtual_table[-1];

    return type && strstr(type[1], NATIVE_ALLOCATOR);
}

static bool attach_to_core(void)
{
    struct torch_library library = {0};

    if (!module_named("libc10_cuda", &library.module))
        return false;

    void *handle = loader_pin(library.module.path);
    void ****allocator = handle ? loader_symbol(handle, "_ZN" TORCH_NAMESPACE "9allocatorE") : NULL;
    if (!handle || (allocator && !*allocator))
        return false; /* Its constructors have yet to run. */

    /* The wheel's version.py lies beside its lib folder. */
    adapter_read_version(&library.module, "../version.py", "__version__", torch.version);
    recorder_lock();
    torch_describe();
    recorder_unlock();
    library.allocator = allocator ? *allocator : NULL;
    /* The cudaMallocAsync backend needs no adapter: its pool is the driver's. */
    if (!allocator)
        record_note("This PyTorch is too old to see into, so its cache shows as direct memory.");
    else if (is_native_backend(**allocator))
        attach_to_allocator(&library, handle, **allocator);
    return true;
}

/* The Python bindings can be loaded later than the rest, or never. */
static bool attach(void)
{
    static bool has_core, has_kernels;
    struct module kernels, bindings;

    has_core = has_core || attach_to_core();
    if (has_core && !has_kernels && module_named("libtorch_cuda.", &kernels) &&
        loader_pin(kernels.path)) {
        has_kernels = true;
        if (!torch_shapes_attach(&kernels))
            record_note(
                "This PyTorch makes its tensors in an unknown way, so some have no shapes.");
    }
    if (!has_core || !module_named("libtorch_python", &bindings) || !loader_pin(bindings.path))
        return false;
    torch_settings_attach_python(&bindings);
    if (!torch_backward_attach(&bindings))
        record_note(
            "This PyTorch's autograd engine is unknown, so backward passes have no Python lines.");
    if (!torch_nodes_attach(&bindings))
        record_note(
            "This PyTorch's autograd nodes are unknown, so backward passes have no modules.");
    if (!torch_safe_points_attach(&bindings))
        record_note("This PyTorch's bindings are unknown, so blocks have no modules or keepers.");
    return true;
}

const struct adapter pytorch_adapter = {.attach = attach, .claim_call = claim_call};
