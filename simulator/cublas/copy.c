/* cuBLAS's copies between the host and the device. A vector is a matrix of one row. */
#include "abi/cublas.h"
#include "client/client.h"

static cublasStatus_t copy(int64_t rows, int64_t columns, int64_t element, const void *from,
                           int64_t from_stride, void *to, int64_t to_stride, bool to_host,
                           const cudaStream_t *stream)
{
    REQUIRE(rows >= 0 && columns >= 0 && element > 0 && from_stride > 0 && to_stride > 0,
            CUBLAS_STATUS_INVALID_VALUE);
    REQUIRE(client_enter() == CUDA_SUCCESS, CUBLAS_STATUS_NOT_INITIALIZED);
    bool is_packed = from_stride == rows && to_stride == rows;
    CUDA_MEMCPY2D shape = {
        .srcMemoryType = to_host ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST,
        .srcHost = from,
        .srcDevice = (CUdeviceptr)from,
        .srcPitch = from_stride * element,
        .dstMemoryType = to_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE,
        .dstHost = to,
        .dstDevice = (CUdeviceptr)to,
        .dstPitch = to_stride * element,
        .WidthInBytes = rows * element * (is_packed ? columns : 1),
        .Height = is_packed ? 1 : columns,
    };
    CUresult result =
        stream ? driver.cuMemcpy2DAsync(&shape, *stream) : driver.cuMemcpy2DUnaligned(&shape);
    return result ? CUBLAS_STATUS_MAPPING_ERROR : CUBLAS_STATUS_SUCCESS;
}

#define COPIES(verb, suffix, size, stream, ...)                                                  \
    cublasStatus_t cublas##verb##Matrix##suffix(size rows, size columns, size element,           \
                                                const void *from, size from_stride, void *to,    \
                                                size to_stride, ##__VA_ARGS__)                   \
    {                                                                                            \
        return copy(rows, columns, element, from, from_stride, to, to_stride, *#verb == 'G',     \
                    stream);                                                                     \
    }                                                                                            \
    cublasStatus_t cublas##verb##Vector##suffix(size count, size element, const void *from,      \
                                                size from_stride, void *to, size to_stride,      \
                                                ##__VA_ARGS__)                                   \
    {                                                                                            \
        return copy(1, count, element, from, from_stride, to, to_stride, *#verb == 'G', stream); \
    }

COPIES(Set, , int, NULL)
COPIES(Get, , int, NULL)
COPIES(Set, _64, int64_t, NULL)
COPIES(Get, _64, int64_t, NULL)
COPIES(Set, Async, int, &stream, cudaStream_t stream)
COPIES(Get, Async, int, &stream, cudaStream_t stream)
COPIES(Set, Async_64, int64_t, &stream, cudaStream_t stream)
COPIES(Get, Async_64, int64_t, &stream, cudaStream_t stream)
