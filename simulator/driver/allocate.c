/* The memory that belongs to a context: plain, pitched, managed, pinned and registered. */
#include "driver/context.h"
#include "driver/graph.h"

enum { PITCH_ALIGNMENT = 512 };

void region_free(struct region *region)
{
    switch (region->kind) {
    case REGION_POOLED:
        pool_free(region);
        break;
    case REGION_GRAPH:
        graph_memory_free(region);
        break;
    case REGION_IMPORTED:
        import_close(region);
        break;
    case REGION_DEVICE:
        context_refund(region->context, region->range.size);
        __attribute__((fallthrough));
    default:
        region_remove(region);
    }
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t size)
{
    CONTEXT_ENTER(context);
    REQUIRE_VALUE(address && size);
    TRY(capture_check_unsafe_call());
    TRY(context_charge(context, size));
    struct region *region = region_place(REGION_DEVICE, context->device, size);
    if (!region) {
        context_refund(context, size);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    region_give_to(region, context);
    *address = region->range.start;
    return CUDA_SUCCESS;
}

CUresult cuMemAllocPitch_v2(CUdeviceptr *address, size_t *pitch, size_t width, size_t height,
                            unsigned int element_size)
{
    REQUIRE_VALUE(pitch && (element_size == 4 || element_size == 8 || element_size == 16));
    size_t padded = round_up(width, PITCH_ALIGNMENT);
    TRY(cuMemAlloc_v2(address, saturating_product(padded, height)));
    *pitch = padded;
    return CUDA_SUCCESS;
}

static CUresult allocate_on_host(enum region_kind kind, size_t size, CUdeviceptr *address)
{
    CONTEXT_ENTER(context);
    REQUIRE_VALUE(address && size);
    TRY(capture_check_unsafe_call());
    struct region *region = region_place_on_host(kind, context->device, size);
    REQUIRE(region, CUDA_ERROR_OUT_OF_MEMORY);
    region_give_to(region, context);
    *address = region->range.start;
    return CUDA_SUCCESS;
}

/* No kernel touches managed pages, so they stay on the host and cost the card nothing. */
CUresult cuMemAllocManaged(CUdeviceptr *address, size_t size, unsigned int flags)
{
    REQUIRE_VALUE(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST);
    return allocate_on_host(REGION_MANAGED, size, address);
}

CUresult cuMemHostAlloc(void **pointer, size_t size, unsigned int flags)
{
    DRIVER_ENTER();
    CUdeviceptr address = 0;
    REQUIRE_VALUE(pointer);
    if (size) {
        TRY(allocate_on_host(REGION_PINNED, size, &address));
        region_starting_at(address)->host_flags = flags;
    }
    *pointer = (void *)address;
    return CUDA_SUCCESS;
}

CUresult cuMemHostGetFlags(unsigned int *flags, void *pointer)
{
    DRIVER_ENTER();
    const struct region *region = region_overlapping((CUdeviceptr)pointer, 1);
    REQUIRE_VALUE(flags && region && region->kind == REGION_PINNED);
    *flags = region->host_flags;
    return CUDA_SUCCESS;
}

CUresult cuMemAllocHost_v2(void **pointer, size_t size)
{
    return cuMemHostAlloc(pointer, size, 0);
}

bool region_can_be_freed(const struct region *region)
{
    return region &&
           (region->kind == REGION_DEVICE || region->kind == REGION_MANAGED ||
            region->kind == REGION_POOLED || (region->kind == REGION_GRAPH && region->allocated) ||
            (region->kind == REGION_IMPORTED && !region->context));
}

/* Freeing anything but stream-ordered memory waits for the device. */
static CUresult free_synchronously(struct region *region)
{
    TRY(capture_check_unsafe_call());
    if (region->context)
        timeline_finish_all();
    region_free(region);
    return CUDA_SUCCESS;
}

CUresult cuMemFree_v2(CUdeviceptr address)
{
    DRIVER_ENTER();
    if (!address)
        return CUDA_SUCCESS;
    struct region *region = region_starting_at(address);
    REQUIRE_VALUE(region_can_be_freed(region));
    return free_synchronously(region);
}

CUresult cuMemFreeHost(void *pointer)
{
    DRIVER_ENTER();
    if (!pointer)
        return CUDA_SUCCESS;
    struct region *region = region_starting_at((CUdeviceptr)pointer);
    REQUIRE_VALUE(region && region->kind == REGION_PINNED);
    return free_synchronously(region);
}

CUresult cuMemHostRegister_v2(void *pointer, size_t size, UNUSED unsigned int flags)
{
    CONTEXT_ENTER(context);
    struct range range = {(CUdeviceptr)pointer, size};
    REQUIRE_VALUE(pointer && size && !address_is_on_device(range.start));
    TRY(capture_check_unsafe_call());
    REQUIRE(!region_overlapping(range.start, size), CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
    region_give_to(region_add(REGION_REGISTERED, context->device, range), context);
    return CUDA_SUCCESS;
}

CUresult cuMemHostRegister(void *pointer, size_t size, unsigned int flags)
{
    return cuMemHostRegister_v2(pointer, size, flags);
}

CUresult cuMemHostUnregister(void *pointer)
{
    DRIVER_ENTER();
    struct region *region = region_starting_at((CUdeviceptr)pointer);
    REQUIRE(region && region->kind == REGION_REGISTERED, CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
    return free_synchronously(region);
}

CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr *address, void *pointer, unsigned int flags)
{
    REQUIRE_VALUE(flags == 0);
    return cuPointerGetAttribute(address, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                                 (CUdeviceptr)pointer);
}

static CUresult check_managed(CUdeviceptr address, size_t size)
{
    DRIVER_ENTER();
    const struct region *region = region_overlapping(address, 1);
    REQUIRE_VALUE(region && region->kind == REGION_MANAGED);
    REQUIRE_VALUE(size && size <= range_end(&region->range) - address);
    return CUDA_SUCCESS;
}

CUresult cuMemAdvise(CUdeviceptr address, size_t size, UNUSED CUmem_advise advice,
                     UNUSED CUdevice device)
{
    return check_managed(address, size);
}

CUresult cuMemAdvise_v2(CUdeviceptr address, size_t size, UNUSED CUmem_advise advice,
                        UNUSED CUmemLocation location)
{
    return check_managed(address, size);
}

/* A size of 0 means the whole allocation. */
CUresult cuStreamAttachMemAsync(CUstream stream, CUdeviceptr address, size_t size,
                                UNUSED unsigned int flags)
{
    DRIVER_ENTER();
    TRY(stream_resolve(&stream));
    return check_managed(address, larger(size, 1));
}

CUresult cuMemPrefetchAsync(CUdeviceptr address, size_t size, UNUSED CUdevice device,
                            CUstream stream)
{
    DRIVER_ENTER();
    CUgraphNode captured;
    TRY(check_managed(address, size));
    return stream_submit(stream, CU_GRAPH_NODE_TYPE_MEMCPY, &captured);
}

CUresult cuMemPrefetchAsync_v2(CUdeviceptr address, size_t size, CUmemLocation location,
                               UNUSED unsigned int flags, CUstream stream)
{
    return cuMemPrefetchAsync(address, size, location.id, stream);
}
