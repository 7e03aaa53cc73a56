/* Arrays, the copies to and from them, and their textures. */
#include "runtime/copy.h"

struct cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                                   enum cudaChannelFormatKind kind)
{
    return (struct cudaChannelFormatDesc){x, y, z, w, kind};
}

static const CUarray_format formats[][3] = {
    [cudaChannelFormatKindSigned] = {CU_AD_FORMAT_SIGNED_INT8, CU_AD_FORMAT_SIGNED_INT16,
                                     CU_AD_FORMAT_SIGNED_INT32},
    [cudaChannelFormatKindUnsigned] = {CU_AD_FORMAT_UNSIGNED_INT8, CU_AD_FORMAT_UNSIGNED_INT16,
                                       CU_AD_FORMAT_UNSIGNED_INT32},
    [cudaChannelFormatKindFloat] = {0, CU_AD_FORMAT_HALF, CU_AD_FORMAT_FLOAT},
};

/* A channel of a kind or width that is not listed gets format 0, which the driver refuses. */
static CUDA_ARRAY3D_DESCRIPTOR describe_array(const struct cudaChannelFormatDesc *channels,
                                              struct cudaExtent extent, unsigned flags)
{
    int bits = channels->x;
    bool is_listed = channels->f < COUNT_OF(formats) && (bits == 8 || bits == 16 || bits == 32);
    return (CUDA_ARRAY3D_DESCRIPTOR){
        .Width = extent.width,
        .Height = extent.height,
        .Depth = extent.depth,
        .Format = is_listed ? formats[channels->f][bits / 16] : 0,
        .NumChannels = 1 + !!channels->y + !!channels->z + !!channels->w,
        .Flags = flags,
    };
}

cudaError_t cudaMalloc3DArray(cudaArray_t *array, const struct cudaChannelFormatDesc *channels,
                              struct cudaExtent extent, unsigned int flags)
{
    REQUIRE_VALUE(channels);
    CUDA_ARRAY3D_DESCRIPTOR shape = describe_array(channels, extent, flags);
    return IN_CONTEXT(driver.cuArray3DCreate((CUarray *)array, &shape));
}

cudaError_t cudaMallocArray(cudaArray_t *array, const struct cudaChannelFormatDesc *channels,
                            size_t width, size_t height, unsigned int flags)
{
    return cudaMalloc3DArray(array, channels, (struct cudaExtent){width, height, 0}, flags);
}

cudaError_t cudaMallocMipmappedArray(cudaMipmappedArray_t *array,
                                     const struct cudaChannelFormatDesc *channels,
                                     struct cudaExtent extent, unsigned int levels,
                                     unsigned int flags)
{
    REQUIRE_VALUE(channels);
    CUDA_ARRAY3D_DESCRIPTOR shape = describe_array(channels, extent, flags);
    return IN_CONTEXT(driver.cuMipmappedArrayCreate((CUmipmappedArray *)array, &shape, levels));
}

cudaError_t cudaFreeArray(cudaArray_t array)
{
    return IN_CONTEXT(array ? driver.cuArrayDestroy((CUarray)array) : CUDA_SUCCESS);
}

cudaError_t cudaFreeMipmappedArray(cudaMipmappedArray_t array)
{
    return IN_CONTEXT(array ? driver.cuMipmappedArrayDestroy((CUmipmappedArray)array)
                            : CUDA_SUCCESS);
}

static struct cudaChannelFormatDesc describe_channels(const CUDA_ARRAY3D_DESCRIPTOR *shape)
{
    struct cudaChannelFormatDesc channels = {0};
    for (unsigned kind = 0; kind < COUNT_OF(formats); kind++) {
        for (unsigned width = 0; width < COUNT_OF(formats[kind]); width++) {
            int bits = 8 << width, later_bits = shape->NumChannels > 2 ? bits : 0;
            if (formats[kind][width] == shape->Format)
                channels = cudaCreateChannelDesc(bits, shape->NumChannels > 1 ? bits : 0,
                                                 later_bits, later_bits, kind);
        }
    }
    return channels;
}

cudaError_t cudaArrayGetInfo(struct cudaChannelFormatDesc *channels, struct cudaExtent *extent,
                             unsigned int *flags, cudaArray_t array)
{
    CUDA_ARRAY3D_DESCRIPTOR shape = {0};
    TRY(IN_CONTEXT(driver.cuArray3DGetDescriptor(&shape, (CUarray)array)));
    if (channels)
        *channels = describe_channels(&shape);
    if (extent)
        *extent = (struct cudaExtent){shape.Width, shape.Height, shape.Depth};
    if (flags)
        *flags = shape.Flags;
    return cudaSuccess;
}

cudaError_t cudaGetChannelDesc(struct cudaChannelFormatDesc *channels, cudaArray_const_t array)
{
    return cudaArrayGetInfo(channels, NULL, NULL, (cudaArray_t)array);
}

/* An array keeps nothing, so the place in it does not matter. */
static cudaError_t copy_rows(CUDA_MEMCPY2D copy, cudaArray_const_t to, cudaArray_const_t from,
                             cudaStream_t stream)
{
    copy.dstArray = (CUarray)to;
    copy.srcArray = (CUarray)from;
    *(to ? &copy.dstMemoryType : &copy.srcMemoryType) = CU_MEMORYTYPE_ARRAY;
    return IN_CONTEXT(driver.cuMemcpy2DAsync(&copy, stream));
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, UNUSED size_t x, UNUSED size_t y,
                                     const void *from, size_t pitch, size_t width, size_t height,
                                     enum cudaMemcpyKind kind, cudaStream_t stream)
{
    return copy_rows(describe_rows(NULL, 0, from, pitch, width, height, kind), to, NULL, stream);
}

cudaError_t cudaMemcpy2DFromArrayAsync(void *to, size_t pitch, cudaArray_const_t from,
                                       UNUSED size_t x, UNUSED size_t y, size_t width,
                                       size_t height, enum cudaMemcpyKind kind, cudaStream_t stream)
{
    return copy_rows(describe_rows(to, pitch, NULL, 0, width, height, kind), NULL, from, stream);
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void *from, size_t pitch,
                                size_t width, size_t height, enum cudaMemcpyKind kind)
{
    TRY(cudaMemcpy2DToArrayAsync(to, x, y, from, pitch, width, height, kind, NULL));
    return cudaStreamSynchronize(NULL);
}

cudaError_t cudaMemcpy2DFromArray(void *to, size_t pitch, cudaArray_const_t from, size_t x,
                                  size_t y, size_t width, size_t height, enum cudaMemcpyKind kind)
{
    TRY(cudaMemcpy2DFromArrayAsync(to, pitch, from, x, y, width, height, kind, NULL));
    return cudaStreamSynchronize(NULL);
}

cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void *from, size_t size,
                              enum cudaMemcpyKind kind)
{
    return cudaMemcpy2DToArray(to, x, y, from, size, size, 1, kind);
}

cudaError_t cudaMemcpyFromArray(void *to, cudaArray_const_t from, size_t x, size_t y, size_t size,
                                enum cudaMemcpyKind kind)
{
    return cudaMemcpy2DFromArray(to, size, from, x, y, size, 1, kind);
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t *texture,
                                    const struct cudaResourceDesc *resource,
                                    const struct cudaTextureDesc *sampling,
                                    const struct cudaResourceViewDesc *view)
{
    return IN_CONTEXT(driver.cuTexObjectCreate(texture, (const CUDA_RESOURCE_DESC *)resource,
                                               (const CUDA_TEXTURE_DESC *)sampling,
                                               (const CUDA_RESOURCE_VIEW_DESC *)view));
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture)
{
    return IN_CONTEXT(driver.cuTexObjectDestroy(texture));
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t *surface,
                                    const struct cudaResourceDesc *resource)
{
    return IN_CONTEXT(driver.cuSurfObjectCreate(surface, (const CUDA_RESOURCE_DESC *)resource));
}

cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t surface)
{
    return IN_CONTEXT(driver.cuSurfObjectDestroy(surface));
}
