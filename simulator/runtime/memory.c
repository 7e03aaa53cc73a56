#include <string.h>

#include "runtime/runtime.h"

/* The widest element that a pitched row is aligned for. */
enum { PITCH_ELEMENT_SIZE = 16 };

cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes)
{
    return IN_CONTEXT(driver.cuMemGetInfo(free_bytes, total_bytes));
}

/* The runtime, unlike the driver, answers an empty request with a null pointer. */
static CUresult allocate_nothing(void **pointer)
{
    REQUIRE(pointer, CUDA_ERROR_INVALID_VALUE);
    *pointer = NULL;
    return CUDA_SUCCESS;
}

cudaError_t cudaMalloc(void **pointer, size_t size)
{
    return IN_CONTEXT(size ? driver.cuMemAlloc((CUdeviceptr *)pointer, size)
                           : allocate_nothing(pointer));
}

cudaError_t cudaMallocManaged(void **pointer, size_t size, unsigned int flags)
{
    return IN_CONTEXT(size ? driver.cuMemAllocManaged((CUdeviceptr *)pointer, size, flags)
                           : allocate_nothing(pointer));
}

cudaError_t cudaMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height)
{
    REQUIRE_VALUE(pitch);
    *pitch = 0;
    if (width == 0 || height == 0)
        return IN_CONTEXT(allocate_nothing(pointer));
    return IN_CONTEXT(
        driver.cuMemAllocPitch((CUdeviceptr *)pointer, pitch, width, height, PITCH_ELEMENT_SIZE));
}

cudaError_t cudaMalloc3D(struct cudaPitchedPtr *pitched, struct cudaExtent extent)
{
    REQUIRE_VALUE(pitched);
    *pitched = (struct cudaPitchedPtr){.xsize = extent.width, .ysize = extent.height};
    return cudaMallocPitch(&pitched->ptr, &pitched->pitch, extent.width,
                           saturating_product(extent.height, extent.depth));
}

cudaError_t cudaFree(void *pointer)
{
    return IN_CONTEXT(pointer ? driver.cuMemFree((CUdeviceptr)pointer) : CUDA_SUCCESS);
}

cudaError_t cudaHostAlloc(void **pointer, size_t size, unsigned int flags)
{
    return IN_CONTEXT(driver.cuMemHostAlloc(pointer, size, flags));
}

cudaError_t cudaMallocHost(void **pointer, size_t size)
{
    return cudaHostAlloc(pointer, size, 0);
}

cudaError_t cudaFreeHost(void *pointer)
{
    return IN_CONTEXT(driver.cuMemFreeHost(pointer));
}

cudaError_t cudaHostRegister(void *pointer, size_t size, unsigned int flags)
{
    return IN_CONTEXT(driver.cuMemHostRegister(pointer, size, flags));
}

cudaError_t cudaHostUnregister(void *pointer)
{
    return IN_CONTEXT(driver.cuMemHostUnregister(pointer));
}

cudaError_t cudaHostGetDevicePointer(void **device_pointer, void *pointer, unsigned int flags)
{
    return IN_CONTEXT(
        driver.cuMemHostGetDevicePointer((CUdeviceptr *)device_pointer, pointer, flags));
}

cudaError_t cudaHostGetFlags(unsigned int *flags, void *pointer)
{
    return IN_CONTEXT(driver.cuMemHostGetFlags(flags, pointer));
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void *pointer, size_t size,
                                     unsigned int flags)
{
    return IN_CONTEXT(driver.cuStreamAttachMemAsync(stream, (CUdeviceptr)pointer, size, flags));
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *found, const void *pointer)
{
    REQUIRE_VALUE(found);
    memset(found, 0, sizeof *found);
    unsigned is_managed = 0;
    CUpointer_attribute wanted[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
        CU_POINTER_ATTRIBUTE_DEVICE_POINTER, CU_POINTER_ATTRIBUTE_HOST_POINTER,
        CU_POINTER_ATTRIBUTE_IS_MANAGED};
    void *values[] = {&found->type, &found->device, &found->devicePointer, &found->hostPointer,
                      &is_managed};
    TRY(WITHOUT_CONTEXT(
        driver.cuPointerGetAttributes(COUNT_OF(wanted), wanted, values, (CUdeviceptr)pointer)));
    if (is_managed)
        found->type = cudaMemoryTypeManaged;
    return cudaSuccess;
}

#if CUDA_MAJOR == 12
#define ON_DEVICE(device) ((CUmemLocation){CU_MEM_LOCATION_TYPE_DEVICE, device})

cudaError_t cudaMemAdvise(const void *pointer, size_t size, enum cudaMemoryAdvise advice,
                          int device)
{
    return IN_CONTEXT(driver.cuMemAdvise((CUdeviceptr)pointer, size, advice, ON_DEVICE(device)));
}

cudaError_t cudaMemPrefetchAsync(const void *pointer, size_t size, int device, cudaStream_t stream)
{
    return IN_CONTEXT(
        driver.cuMemPrefetchAsync((CUdeviceptr)pointer, size, ON_DEVICE(device), 0, stream));
}

#else
#define AT(location) ((CUmemLocation){(location).type, (location).id})

cudaError_t cudaMemAdvise(const void *pointer, size_t size, enum cudaMemoryAdvise advice,
                          struct cudaMemLocation location)
{
    return IN_CONTEXT(driver.cuMemAdvise((CUdeviceptr)pointer, size, advice, AT(location)));
}

cudaError_t cudaMemPrefetchAsync(const void *pointer, size_t size, struct cudaMemLocation location,
                                 unsigned int flags, cudaStream_t stream)
{
    return IN_CONTEXT(
        driver.cuMemPrefetchAsync((CUdeviceptr)pointer, size, AT(location), flags, stream));
}

#endif

cudaError_t cudaMallocAsync(void **pointer, size_t size, cudaStream_t stream)
{
    return IN_CONTEXT(driver.cuMemAllocAsync((CUdeviceptr *)pointer, size, stream));
}

cudaError_t cudaMallocFromPoolAsync(void **pointer, size_t size, cudaMemPool_t pool,
                                    cudaStream_t stream)
{
    return IN_CONTEXT(driver.cuMemAllocFromPoolAsync((CUdeviceptr *)pointer, size, pool, stream));
}

cudaError_t cudaFreeAsync(void *pointer, cudaStream_t stream)
{
    return IN_CONTEXT(driver.cuMemFreeAsync((CUdeviceptr)pointer, stream));
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *pool, int device)
{
    return WITHOUT_CONTEXT(driver.cuDeviceGetDefaultMemPool(pool, device));
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t *pool, int device)
{
    return WITHOUT_CONTEXT(driver.cuDeviceGetMemPool(pool, device));
}

cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t pool)
{
    return WITHOUT_CONTEXT(driver.cuDeviceSetMemPool(device, pool));
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t *pool, const struct cudaMemPoolProps *properties)
{
    return WITHOUT_CONTEXT(driver.cuMemPoolCreate(pool, (const CUmemPoolProps *)properties));
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool)
{
    return WITHOUT_CONTEXT(driver.cuMemPoolDestroy(pool));
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t keep)
{
    return WITHOUT_CONTEXT(driver.cuMemPoolTrimTo(pool, keep));
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value)
{
    return WITHOUT_CONTEXT(
        driver.cuMemPoolGetAttribute(pool, (CUmemPool_attribute)attribute, value));
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value)
{
    return WITHOUT_CONTEXT(
        driver.cuMemPoolSetAttribute(pool, (CUmemPool_attribute)attribute, value));
}

cudaError_t cudaMemPoolSetAccess(cudaMemPool_t pool, const struct cudaMemAccessDesc *rules,
                                 size_t count)
{
    return WITHOUT_CONTEXT(driver.cuMemPoolSetAccess(pool, (const CUmemAccessDesc *)rules, count));
}

cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t *handle, void *pointer)
{
    return IN_CONTEXT(driver.cuIpcGetMemHandle((CUipcMemHandle *)handle, (CUdeviceptr)pointer));
}

cudaError_t cudaIpcOpenMemHandle(void **pointer, cudaIpcMemHandle_t handle, unsigned int flags)
{
    CUipcMemHandle same;
    memcpy(&same, &handle, sizeof same);
    return IN_CONTEXT(driver.cuIpcOpenMemHandle((CUdeviceptr *)pointer, same, flags));
}

cudaError_t cudaIpcCloseMemHandle(void *pointer)
{
    return IN_CONTEXT(driver.cuIpcCloseMemHandle((CUdeviceptr)pointer));
}
