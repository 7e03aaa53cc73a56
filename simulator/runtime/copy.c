/* Each copy reaches the driver's call for its direction, where a tracer can see read-backs. */
#include "runtime/copy.h"

#include "runtime/symbols.h"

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

CUDA_MEMCPY2D describe_rows(void *to, size_t to_pitch, const void *from, size_t from_pitch,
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

#define SIDE(end)                                                                                 \
    .end##XInBytes = given->end##Pos.x, .end##Y = given->end##Pos.y, .end##Z = given->end##Pos.z, \
    .end##MemoryType = given->end##Array ? CU_MEMORYTYPE_ARRAY : rows.end##MemoryType,            \
    .end##Host = given->end##Ptr.ptr, .end##Device = (CUdeviceptr)given->end##Ptr.ptr,            \
    .end##Array = (CUarray)given->end##Array, .end##Pitch = given->end##Ptr.pitch,                \
    .end##Height = given->end##Ptr.ysize

/* Where an array takes part, the width counts its elements. */
static cudaError_t describe_box(CUDA_MEMCPY3D *copy, const struct cudaMemcpy3DParms *given)
{
    REQUIRE_VALUE(given);
    struct cudaChannelFormatDesc bits = {.x = 8};
    cudaArray_t array = given->srcArray ? given->srcArray : given->dstArray;
    if (array)
        TRY(cudaGetChannelDesc(&bits, array));
    CUDA_MEMCPY2D rows = describe_rows(NULL, 0, NULL, 0, 0, 0, given->kind);
    *copy = (CUDA_MEMCPY3D){
        SIDE(src),
        SIDE(dst),
        .WidthInBytes = given->extent.width * (bits.x + bits.y + bits.z + bits.w) / 8,
        .Height = given->extent.height,
        .Depth = given->extent.depth,
    };
    return cudaSuccess;
}

cudaError_t cudaMemcpy3D(const struct cudaMemcpy3DParms *given)
{
    CUDA_MEMCPY3D copy;
    TRY(describe_box(&copy, given));
    return IN_CONTEXT(driver.cuMemcpy3D(&copy));
}

cudaError_t cudaMemcpy3DAsync(const struct cudaMemcpy3DParms *given, cudaStream_t stream)
{
    CUDA_MEMCPY3D copy;
    TRY(describe_box(&copy, given));
    return IN_CONTEXT(driver.cuMemcpy3DAsync(&copy, stream));
}

#if CUDA_MAJOR >= 13
cudaError_t cudaMemcpyBatchAsync(void *const *to, const void *const *from, const size_t *sizes,
                                 size_t count, UNUSED struct cudaMemcpyAttributes *attributes,
                                 UNUSED size_t *attribute_starts, UNUSED size_t attribute_count,
                                 cudaStream_t stream)
{
    REQUIRE_VALUE(to && from && sizes);
    for (size_t index = 0; index < count; index++)
        TRY(cudaMemcpyAsync(to[index], from[index], sizes[index], cudaMemcpyDefault, stream));
    return cudaSuccess;
}
#endif

cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *from, size_t size, size_t offset,
                               enum cudaMemcpyKind kind)
{
    void *to;
    TRY(variable_span(&to, symbol, offset, size));
    return cudaMemcpy(to, from, size, kind);
}

cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, const void *from, size_t size,
                                    size_t offset, enum cudaMemcpyKind kind, cudaStream_t stream)
{
    void *to;
    TRY(variable_span(&to, symbol, offset, size));
    return cudaMemcpyAsync(to, from, size, kind, stream);
}

cudaError_t cudaMemcpyFromSymbol(void *to, const void *symbol, size_t size, size_t offset,
                                 enum cudaMemcpyKind kind)
{
    void *from;
    TRY(variable_span(&from, symbol, offset, size));
    return cudaMemcpy(to, from, size, kind);
}

cudaError_t cudaMemcpyFromSymbolAsync(void *to, const void *symbol, size_t size, size_t offset,
                                      enum cudaMemcpyKind kind, cudaStream_t stream)
{
    void *from;
    TRY(variable_span(&from, symbol, offset, size));
    return cudaMemcpyAsync(to, from, size, kind, stream);
}

cudaError_t cudaMemset(void *to, int value, size_t size)
{
    return IN_CONTEXT(driver.cuMemsetD8((CUdeviceptr)to, (unsigned char)value, size));
}

cudaError_t cudaMemsetAsync(void *to, int value, size_t size, cudaStream_t stream)
{
    return IN_CONTEXT(driver.cuMemsetD8Async((CUdeviceptr)to, (unsigned char)value, size, stream));
}

cudaError_t cudaMemset2DAsync(void *to, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream)
{
    return IN_CONTEXT(driver.cuMemsetD2D8Async((CUdeviceptr)to, pitch, (unsigned char)value, width,
                                               height, stream));
}

cudaError_t cudaMemset2D(void *to, size_t pitch, int value, size_t width, size_t height)
{
    return cudaMemset2DAsync(to, pitch, value, width, height, NULL);
}

cudaError_t cudaMemset3DAsync(struct cudaPitchedPtr to, int value, struct cudaExtent extent,
                              cudaStream_t stream)
{
    for (size_t slice = 0; slice < extent.depth; slice++)
        TRY(cudaMemset2DAsync((char *)to.ptr + slice * to.pitch * to.ysize, to.pitch, value,
                              extent.width, extent.height, stream));
    return cudaSuccess;
}

cudaError_t cudaMemset3D(struct cudaPitchedPtr to, int value, struct cudaExtent extent)
{
    return cudaMemset3DAsync(to, value, extent, NULL);
}
