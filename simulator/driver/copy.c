/* Addresses are unified, so every copy is the same whatever direction its name gives. */
#include "driver/context.h"
#include "driver/values.h"

/* A copy may span several mappings, so only its ends are looked up. */
static CUresult check_span(CUdeviceptr start, size_t size)
{
    if (size == 0)
        return CUDA_SUCCESS;
    REQUIRE_VALUE(start && start + size > start);
    if (!address_is_on_device(start))
        return CUDA_SUCCESS;
    const struct region *region = region_overlapping(start, 1);
    REQUIRE_VALUE(region);
    REQUIRE_VALUE(start + size <= range_end(&region->range) ||
                  (region->kind == REGION_MAPPED && region_overlapping(start + size - 1, 1)));
    return CUDA_SUCCESS;
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream)
{
    DRIVER_ENTER();
    CUgraphNode captured;
    TRY(check_span(to, size));
    TRY(check_span(from, size));
    TRY(stream_submit(stream, CU_GRAPH_NODE_TYPE_MEMCPY, &captured));
    if (!captured)
        values_copy(to, from, size);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void *from, size_t size, CUstream stream)
{
    return cuMemcpyAsync(to, (CUdeviceptr)from, size, stream);
}

CUresult cuMemcpyDtoHAsync_v2(void *to, CUdeviceptr from, size_t size, CUstream stream)
{
    return cuMemcpyAsync((CUdeviceptr)to, from, size, stream);
}

CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream)
{
    return cuMemcpyAsync(to, from, size, stream);
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, UNUSED CUcontext to_context, CUdeviceptr from,
                           UNUSED CUcontext from_context, size_t size, CUstream stream)
{
    return cuMemcpyAsync(to, from, size, stream);
}

static CUresult wait_for(CUresult submitted)
{
    DRIVER_ENTER();
    TRY(submitted);
    timeline_finish_all();
    return CUDA_SUCCESS;
}

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t size)
{
    return wait_for(cuMemcpyAsync(to, from, size, NULL));
}

CUresult cuMemcpyHtoD_v2(CUdeviceptr to, const void *from, size_t size)
{
    return cuMemcpy(to, (CUdeviceptr)from, size);
}

CUresult cuMemcpyDtoH_v2(void *to, CUdeviceptr from, size_t size)
{
    return cuMemcpy((CUdeviceptr)to, from, size);
}

CUresult cuMemcpyDtoD_v2(CUdeviceptr to, CUdeviceptr from, size_t size)
{
    return cuMemcpy(to, from, size);
}

CUresult cuMemcpy2DAsync_v2(const CUDA_MEMCPY2D *copy, CUstream stream)
{
    DRIVER_ENTER();
    CUgraphNode captured;
    REQUIRE_VALUE(copy);
    if (copy->srcMemoryType == CU_MEMORYTYPE_ARRAY || copy->dstMemoryType == CU_MEMORYTYPE_ARRAY) {
        complain_unsupported("cuMemcpy2D with an array");
        return CUDA_ERROR_NOT_SUPPORTED;
    }
    CUdeviceptr from =
        copy->srcMemoryType == CU_MEMORYTYPE_HOST ? (CUdeviceptr)copy->srcHost : copy->srcDevice;
    CUdeviceptr to =
        copy->dstMemoryType == CU_MEMORYTYPE_HOST ? (CUdeviceptr)copy->dstHost : copy->dstDevice;
    from += copy->srcY * copy->srcPitch + copy->srcXInBytes;
    to += copy->dstY * copy->dstPitch + copy->dstXInBytes;
    if (copy->Height == 0)
        return CUDA_SUCCESS;
    TRY(check_span(from, (copy->Height - 1) * copy->srcPitch + copy->WidthInBytes));
    TRY(check_span(to, (copy->Height - 1) * copy->dstPitch + copy->WidthInBytes));
    TRY(stream_submit(stream, CU_GRAPH_NODE_TYPE_MEMCPY, &captured));
    for (size_t row = 0; !captured && row < copy->Height; row++)
        values_copy(to + row * copy->dstPitch, from + row * copy->srcPitch, copy->WidthInBytes);
    return CUDA_SUCCESS;
}

CUresult cuMemcpy2D_v2(const CUDA_MEMCPY2D *copy)
{
    return wait_for(cuMemcpy2DAsync_v2(copy, NULL));
}

CUresult cuMemcpy2DUnaligned_v2(const CUDA_MEMCPY2D *copy)
{
    return cuMemcpy2D_v2(copy);
}

static CUresult fill(CUdeviceptr to, uint32_t pattern, size_t size, CUstream stream)
{
    DRIVER_ENTER();
    CUgraphNode captured;
    TRY(check_span(to, size));
    TRY(stream_submit(stream, CU_GRAPH_NODE_TYPE_MEMSET, &captured));
    if (!captured)
        values_fill(to, pattern, size);
    return CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t count, CUstream stream)
{
    return fill(to, value * 0x01010101U, count, stream);
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned int value, size_t count, CUstream stream)
{
    return fill(to, value, saturating_product(count, sizeof value), stream);
}

CUresult cuMemsetD8_v2(CUdeviceptr to, unsigned char value, size_t count)
{
    return cuMemsetD8Async(to, value, count, NULL);
}

CUresult cuMemsetD32_v2(CUdeviceptr to, unsigned int value, size_t count)
{
    return cuMemsetD32Async(to, value, count, NULL);
}
