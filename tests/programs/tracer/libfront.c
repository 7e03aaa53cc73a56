/* Stands in for a libcuda.so.1 that is a front for the real driver, as under WSL. It exports
 * forwarding functions, looks its own names up with dlsym, and lets cuGetProcAddress give out
 * addresses that it does not export. FRONT_DRIVER names the library behind it. */
#include "scenario.h"

static void *behind(const char *name)
{
    return dlsym(dlopen(getenv("FRONT_DRIVER"), RTLD_NOW), name);
}

#define FORWARD(name, parameters, values)           \
    CUresult name parameters                        \
    {                                               \
        __typeof__(name) *function = behind(#name); \
                                                    \
        return function values;                     \
    }

FORWARD(cuInit, (unsigned flags), (flags))
FORWARD(cuDeviceTotalMem_v2, (size_t * total, CUdevice device), (total, device))
FORWARD(cuDevicePrimaryCtxRetain, (CUcontext * context, CUdevice device), (context, device))
FORWARD(cuCtxSetCurrent, (CUcontext context), (context))
FORWARD(cuMemAlloc_v2, (CUdeviceptr * address, size_t size), (address, size))
FORWARD(cuGetProcAddress, (const char *name, void **found, int version, cuuint64_t flags),
        (name, found, version, flags))

FORWARD(cuMemCreate,
        (CUmemGenericAllocationHandle * handle, size_t size, const CUmemAllocationProp *properties,
         unsigned long long flags),
        (handle, size, properties, flags))
FORWARD(cuMemRelease, (CUmemGenericAllocationHandle handle), (handle))

/* The simulated GPU has no sparse arrays and no interop, so here those calls just succeed. */
CUresult cuMemMapArrayAsync(CUarrayMapInfo *parts, unsigned count, CUstream stream)
{
    return parts && count && !stream ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuArrayDestroy(CUarray array)
{
    return array ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuExternalMemoryGetMappedBuffer(CUdeviceptr *address, CUexternalMemory memory,
                                         const CUDA_EXTERNAL_MEMORY_BUFFER_DESC *buffer)
{
    *address = (uintptr_t)memory + buffer->offset;
    return CUDA_SUCCESS;
}

CUresult cuMemFree_v2(CUdeviceptr address)
{
    return address ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

/* From a CUDA that is yet to come, cuMemFree has an ABI that no tracer knows. */
CUresult cuGetProcAddress_v2(const char *name, void **found, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult *status)
{
    (void)status;
    if (strcmp(name, "cuMemFree") != 0)
        return cuGetProcAddress(name, found, version, flags);
    *found = behind;
    return CUDA_SUCCESS;
}
