/* Each copy reaches the driver's call for its direction, where a tracer can see read-backs. */
#include "runtime/runtime.h"

cudaError_t cudaMemcpy(void *to, const void *from, size_t size, enum cudaMemcpyKind kind)
{
    switch (kind) {
    case cudaMemcpyHostToDevice:
        return IN_CONTEXT(driver.cuMemcpyHtoD((CUdeviceptr)to, from, size));
    case cudaMemcpyDeviceToHost:
        return IN_CONTEXT(driver.cuMemcpyDtoH(to, (CUdeviceptr)from, size));
    case cudaMemcpyDeviceToDevice:
        return IN_CONTEXT(driver.cuMemcpyDtoD((CUdeviceptr)to, (CUdeviceptr)from, size));
    case cudaMemcpyHostToHost:
    case cudaMemcpyDefault:
        return IN_CONTEXT(driver.cuMemcpy((CUdeviceptr)to, (CUdeviceptr)from, size));
    }
    return runtime_result(cudaErrorInvalidMemcpyDirection);
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, enum cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    switch (kind) {
    case cudaMemcpyHostToDevice:
        return IN_CONTEXT(driver.cuMemcpyHtoDAsync((CUdeviceptr)to, from, size, stream));
    case cudaMemcpyDeviceToHost:
        return IN_CONTEXT(driver.cuMemcpyDtoHAsync(to, (CUdeviceptr)from, size, stream));
    case cudaMemcpyDeviceToDevice:
        return IN_CONTEXT(
            driver.cuMemcpyDtoDAsync((CUdeviceptr)to, (CUdeviceptr)from, size, stream));
    case cudaMemcpyHostToHost:
    case cudaMemcpyDefault:
        return IN_CONTEXT(driver.cuMemcpyAsync((CUdeviceptr)to, (CUdeviceptr)from, size, stream));
    }
    return runtime_result(cudaErrorInvalidMemcpyDirection);
}

cudaError_t cudaMemcpyPeer(void *to, UNUSED int to_device, const void *from, UNUSED int from_device,
                           size_t size)
{
    return cudaMemcpy(to, from, size, cudaMemcpyDeviceToDevice);
}

cudaError_t cudaMemcpyPeerAsync(void *to, UNUSED int to_device, const void *from,
                                UNUSED int from_device, size_t size, cudaStream_t stream)
{
    return cudaMemcpyAsync(to, from, size, cudaMemcpyDeviceToDevice, stream);
}

static CUDA_MEMCPY2D describe_rows(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                                   size_t width, size_t height, enum cudaMemcpyKind kind)
{
    bool from_host = kind == cudaMemcpyHostToHost || kind == cudaMemcpyHostToDevice;
    bool to_host = kind == cudaMemcpyHostToHost || kind == cudaMemcpyDeviceToHost;
    CUmemorytype otherwise =
        kind == cudaMemcpyDefault ? CU_MEMORYTYPE_UNIFIED : CU_MEMORYTYPE_DEVICE;
    return (CUDA_MEMCPY2D){
        .srcMemoryType = from_host ? CU_MEMORYTYPE_HOST : otherwise,
        .srcHost = from,
        .srcDevice = (CUdeviceptr)from,
        .srcPitch = from_pitch,
        .dstMemoryType = to_host ? CU_MEMORYTYPE_HOST : otherwise,
        .dstHost = to,
        .dstDevice = (CUdeviceptr)to,
        .dstPitch = to_pitch,
        .WidthInBytes = width,
        .Height = height,
    };
}

cudaError_t cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                         size_t width, size_t height, enum cudaMemcpyKind kind)
{
    CUDA_MEMCPY2D copy = describe_rows(to, to_pitch, from, from_pitch, width, height, kind);
    return IN_CONTEXT(driver.cuMemcpy2DUnaligned(&copy));
}

cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                              size_t width, size_t height, enum cudaMemcpyKind kind,
                              cudaStream_t stream)
{
    CUDA_MEMCPY2D copy = describe_rows(to, to_pitch, from, from_pitch, width, height, kind);
    return IN_CONTEXT(driver.cuMemcpy2DAsync(&copy, stream));
}

cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *from, size_t size, size_t offset,
                               enum cudaMemcpyKind kind)
{
    void *address;
    TRY(cudaGetSymbolAddress(&address, symbol));
    return cudaMemcpy((char *)address + offset, from, size, kind);
}

cudaError_t cudaMemcpyFromSymbol(void *to, const void *symbol, size_t size, size_t offset,
                                 enum cudaMemcpyKind kind)
{
    void *address;
    TRY(cudaGetSymbolAddress(&address, symbol));
    return cudaMemcpy(to, (char *)address + offset, size, kind);
}

cudaError_t cudaMemset(void *to, int value, size_t size)
{
    return IN_CONTEXT(driver.cuMemsetD8((CUdeviceptr)to, (unsigned char)value, size));
}

cudaError_t cudaMemsetAsync(void *to, int value, size_t size, cudaStream_t stream)
{
    return IN_CONTEXT(driver.cuMemsetD8Async((CUdeviceptr)to, (unsigned char)value, size, stream));
}
