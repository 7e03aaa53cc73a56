/* Hooks for memory that is known by its address: device, managed, pinned and imported. */
#include "cuda/allocations.h"
#include "cuda/capacity.h"
#include "cuda/frees.h"

static CUresult allocate(__typeof__(cuMemAlloc_v2) *real, CUdeviceptr *address, size_t size)
{
    struct attempt attempt = {current_device(), VRT_MEMORY_DEVICE, size};
    CUresult result = WITHIN_CAPACITY(attempt.device, size, real(address, size));

    return allocation_add(attempt, result, result == CUDA_SUCCESS ? *address : 0);
}

static CUresult allocate_pitched(__typeof__(cuMemAllocPitch_v2) *real, CUdeviceptr *address,
                                 size_t *pitch, size_t width, size_t height, unsigned element_size)
{
    struct attempt attempt = {current_device(), VRT_MEMORY_PITCHED, width * height};
    CUresult result = WITHIN_CAPACITY(attempt.device, attempt.size,
                                      real(address, pitch, width, height, element_size));

    if (result == CUDA_SUCCESS)
        attempt.size = *pitch * height;
    return allocation_add(attempt, result, result == CUDA_SUCCESS ? *address : 0);
}

/* `address` points to a host or a device pointer, which are the same size. */
static CUresult added(CUresult result, enum vrt_memory memory, const void *address, size_t size)
{
    uint64_t key = 0;

    if (result == CUDA_SUCCESS)
        __builtin_memcpy(&key, address, sizeof key);
    return allocation_add((struct attempt){current_device(), memory, size}, result, key);
}

static CUresult imported(CUresult result, const CUdeviceptr *address)
{
    CUdeviceptr base;
    size_t size = 0;

    if (result != CUDA_SUCCESS)
        return result;
    (void)DRIVER(cuMemGetAddressRange_v2, &base, &size, *address);
    return added(result, VRT_MEMORY_IMPORTED, address, size);
}

HOOK(cuMemAlloc_v2, (CUdeviceptr * address, size_t size), (address, size),
     allocate(real, address, size))

HOOK(cuMemAllocPitch_v2,
     (CUdeviceptr * address, size_t *pitch, size_t width, size_t height, unsigned element_size),
     (address, pitch, width, height, element_size),
     allocate_pitched(real, address, pitch, width, height, element_size))

HOOK(cuMemAllocManaged, (CUdeviceptr * address, size_t size, unsigned flags),
     (address, size, flags), added(real(address, size, flags), VRT_MEMORY_MANAGED, address, size))

HOOK(cuMemFree_v2, (CUdeviceptr address), (address), FREEING(address, FREES_DEVICE, real(address)))

HOOK(cuMemAllocHost_v2, (void **address, size_t size), (address, size),
     added(real(address, size), VRT_MEMORY_PINNED_HOST, address, size))

HOOK(cuMemHostAlloc, (void **address, size_t size, unsigned flags), (address, size, flags),
     added(real(address, size, flags), VRT_MEMORY_PINNED_HOST, address, size))

HOOK(cuMemFreeHost, (void *address), (address), FREEING(address, FREES_PINNED, real(address)))

HOOK_PAIR(cuMemHostRegister, _v2, (void *address, size_t size, unsigned flags),
          (address, size, flags),
          added(real(address, size, flags), VRT_MEMORY_REGISTERED_HOST, &address, size))

HOOK(cuMemHostUnregister, (void *address), (address),
     FREEING(address, FREES_REGISTERED, real(address)))

HOOK_PAIR(cuIpcOpenMemHandle, _v2, (CUdeviceptr * address, CUipcMemHandle handle, unsigned flags),
          (address, handle, flags), imported(real(address, handle, flags), address))

HOOK(cuIpcCloseMemHandle, (CUdeviceptr address), (address),
     FREEING(address, FREES_IMPORTED, real(address)))

HOOK(cuMemPoolImportPointer,
     (CUdeviceptr * address, CUmemoryPool pool, CUmemPoolPtrExportData *data),
     (address, pool, data), imported(real(address, pool, data), address))

HOOK(cuExternalMemoryGetMappedBuffer,
     (CUdeviceptr * address, CUexternalMemory memory,
      const CUDA_EXTERNAL_MEMORY_BUFFER_DESC *buffer),
     (address, memory, buffer),
     added(real(address, memory, buffer), VRT_MEMORY_IMPORTED, address, buffer ? buffer->size : 0))
