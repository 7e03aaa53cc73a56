#include "abi/cublas.h"

#include <stdlib.h>
#include <string.h>

#include "client/client.h"
#include "cublas/status.h"

/* An estimate of what a handle takes from the driver, mostly its default workspace. */
#define HANDLE_BYTES (8 * MIB)

struct cublasContext {
    CUdeviceptr memory;
    cudaStream_t stream;
    cublasMath_t math_mode;
    cublasPointerMode_t pointer_mode;
    int multiprocessors;
};

#define REQUIRE_HANDLE(handle) REQUIRE(handle, CUBLAS_STATUS_NOT_INITIALIZED)

cublasStatus_t cublasCreate_v2(cublasHandle_t *handle)
{
    CUdeviceptr memory;
    REQUIRE(handle, CUBLAS_STATUS_INVALID_VALUE);
    REQUIRE(client_enter() == CUDA_SUCCESS, CUBLAS_STATUS_NOT_INITIALIZED);
    CUresult result = driver.cuMemAlloc(&memory, HANDLE_BYTES);
    REQUIRE(result != CUDA_ERROR_OUT_OF_MEMORY, CUBLAS_STATUS_ALLOC_FAILED);
    REQUIRE(result == CUDA_SUCCESS, CUBLAS_STATUS_NOT_INITIALIZED);
    *handle = zeroed(sizeof **handle);
    (*handle)->memory = memory;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle)
{
    REQUIRE_HANDLE(handle);
    driver.cuMemFree(handle->memory);
    free(handle);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGetVersion_v2(UNUSED cublasHandle_t handle, int *version)
{
    REQUIRE(version, CUBLAS_STATUS_INVALID_VALUE);
    *version = CUBLAS_VERSION;
    return CUBLAS_STATUS_SUCCESS;
}

size_t cublasGetCudartVersion(void)
{
    return RUNTIME_VERSION;
}

const char *cublasGetStatusName(cublasStatus_t status)
{
    return status_name(status);
}

const char *cublasGetStatusString(cublasStatus_t status)
{
    return status_name(status);
}

#define SETTING(member, setter, getter)                                             \
    cublasStatus_t setter(cublasHandle_t handle, __typeof__(handle->member) value)  \
    {                                                                               \
        REQUIRE_HANDLE(handle);                                                     \
        handle->member = value;                                                     \
        return CUBLAS_STATUS_SUCCESS;                                               \
    }                                                                               \
    cublasStatus_t getter(cublasHandle_t handle, __typeof__(handle->member) *value) \
    {                                                                               \
        REQUIRE_HANDLE(handle);                                                     \
        REQUIRE(value, CUBLAS_STATUS_INVALID_VALUE);                                \
        *value = handle->member;                                                    \
        return CUBLAS_STATUS_SUCCESS;                                               \
    }

SETTING(stream, cublasSetStream_v2, cublasGetStream_v2)
SETTING(math_mode, cublasSetMathMode, cublasGetMathMode)
SETTING(pointer_mode, cublasSetPointerMode_v2, cublasGetPointerMode_v2)
SETTING(multiprocessors, cublasSetSmCountTarget, cublasGetSmCountTarget)

cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, UNUSED void *workspace,
                                     UNUSED size_t size)
{
    REQUIRE_HANDLE(handle);
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t run(cublasHandle_t handle)
{
    REQUIRE_HANDLE(handle);
    return client_launch(handle->stream) ? CUBLAS_STATUS_EXECUTION_FAILED : CUBLAS_STATUS_SUCCESS;
}

/* The caller cleans up the arguments, so a routine need not declare those after the handle. */
#define CALL(name)                              \
    cublasStatus_t name(cublasHandle_t handle); \
    cublasStatus_t name(cublasHandle_t handle)  \
    {                                           \
        return run(handle);                     \
    }
#include "cublas/kernels.def"

/* A reduction's result may be on the host, where it reads as zero like any other from the device.
 */
static cublasStatus_t reduce(cublasHandle_t handle, void *result, size_t size)
{
    TRY(run(handle));
    REQUIRE(result, CUBLAS_STATUS_INVALID_VALUE);
    if (handle->pointer_mode == CUBLAS_POINTER_MODE_HOST)
        memset(result, 0, size);
    return CUBLAS_STATUS_SUCCESS;
}

#define VECTOR(name) UNUSED const void *name, UNUSED int name##_stride
#define REDUCTION(name, size, ...)                                                           \
    cublasStatus_t name(cublasHandle_t handle, UNUSED int count, __VA_ARGS__, void *result); \
    cublasStatus_t name(cublasHandle_t handle, UNUSED int count, __VA_ARGS__, void *result)  \
    {                                                                                        \
        return reduce(handle, result, size);                                                 \
    }

REDUCTION(cublasSdot_v2, sizeof(float), VECTOR(x), VECTOR(y))
REDUCTION(cublasDdot_v2, sizeof(double), VECTOR(x), VECTOR(y))
REDUCTION(cublasCdotu_v2, 2 * sizeof(float), VECTOR(x), VECTOR(y))
REDUCTION(cublasCdotc_v2, 2 * sizeof(float), VECTOR(x), VECTOR(y))
REDUCTION(cublasZdotu_v2, 2 * sizeof(double), VECTOR(x), VECTOR(y))
REDUCTION(cublasZdotc_v2, 2 * sizeof(double), VECTOR(x), VECTOR(y))
REDUCTION(cublasSnrm2_v2, sizeof(float), VECTOR(x))
REDUCTION(cublasDnrm2_v2, sizeof(double), VECTOR(x))
REDUCTION(cublasSasum_v2, sizeof(float), VECTOR(x))
REDUCTION(cublasDasum_v2, sizeof(double), VECTOR(x))

/* Its result's size depends on a type argument. PyTorch keeps that result on the device. */
cublasStatus_t cublasDotEx(cublasHandle_t handle);
cublasStatus_t cublasDotEx(cublasHandle_t handle)
{
    REQUIRE_HANDLE(handle);
    if (handle->pointer_mode == CUBLAS_POINTER_MODE_DEVICE)
        return run(handle);
    complain_unsupported("cublasDotEx with its result on the host");
    return CUBLAS_STATUS_NOT_SUPPORTED;
}
