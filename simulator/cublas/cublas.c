#include "abi/cublas.h"

#include "client/routine.h"
#include "cublas/status.h"

/* An estimate of what a handle takes from the driver, mostly its default workspace. */
#define HANDLE_BYTES (8 * MIB)

struct cublasContext {
    CUdeviceptr memory;
    cudaStream_t stream;
    cublasMath_t math_mode;
    cublasPointerMode_t pointer_mode;
    cublasAtomicsMode_t atomics_mode;
    int multiprocessors;
};

#define ROUTINE_HANDLE cublasHandle_t
#define REQUIRE_HANDLE(handle) REQUIRE(handle, CUBLAS_STATUS_NOT_INITIALIZED)

static cublasStatus_t routine_status(CUresult result)
{
    switch (result) {
    case CUDA_SUCCESS:
        return CUBLAS_STATUS_SUCCESS;
    case CUDA_ERROR_NOT_INITIALIZED:
        return CUBLAS_STATUS_NOT_INITIALIZED;
    case CUDA_ERROR_INVALID_VALUE:
        return CUBLAS_STATUS_INVALID_VALUE;
    default:
        return CUBLAS_STATUS_EXECUTION_FAILED;
    }
}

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

cublasStatus_t cublasGetProperty(libraryPropertyType part, int *value)
{
    REQUIRE(version_property(CUBLAS_VERSION, part, value), CUBLAS_STATUS_INVALID_VALUE);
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

#define SETTING(...) HANDLE_SETTING(cublasStatus_t, __VA_ARGS__)

SETTING(stream, cublasSetStream_v2, cublasGetStream_v2)
SETTING(math_mode, cublasSetMathMode, cublasGetMathMode)
SETTING(pointer_mode, cublasSetPointerMode_v2, cublasGetPointerMode_v2)
SETTING(atomics_mode, cublasSetAtomicsMode, cublasGetAtomicsMode)
SETTING(multiprocessors, cublasSetSmCountTarget, cublasGetSmCountTarget)

IGNORED_SETTING(cublasSetEmulationStrategy)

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
#include "cublas/routines.def"
