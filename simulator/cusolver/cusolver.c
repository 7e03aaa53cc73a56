#include "abi/cusolver.h"

#include "client/routine.h"

/* An estimate: that of the cuBLAS handle inside. */
#define HANDLE_BYTES (8 * MIB)

/* The width of a panel of columns, as a blocked algorithm takes them. */
#define PANEL ((size_t)128)

enum { VERSION = CUDA_MAJOR == 12 ? 110703 : 120200 };

struct cusolverDnContext {
    CUdeviceptr memory;
    cudaStream_t stream;
    cusolverDeterministicMode_t deterministic_mode;
};

#define ROUTINE_HANDLE cusolverDnHandle_t

static cusolverStatus_t routine_status(CUresult result)
{
    switch (result) {
    case CUDA_SUCCESS:
        return CUSOLVER_STATUS_SUCCESS;
    case CUDA_ERROR_NOT_INITIALIZED:
        return CUSOLVER_STATUS_NOT_INITIALIZED;
    case CUDA_ERROR_OUT_OF_MEMORY:
        return CUSOLVER_STATUS_ALLOC_FAILED;
    case CUDA_ERROR_INVALID_VALUE:
        return CUSOLVER_STATUS_INVALID_VALUE;
    default:
        return CUSOLVER_STATUS_EXECUTION_FAILED;
    }
}

cusolverStatus_t cusolverGetProperty(libraryPropertyType part, int *value)
{
    return version_property(VERSION, part, value) ? CUSOLVER_STATUS_SUCCESS
                                                  : CUSOLVER_STATUS_INVALID_VALUE;
}

cusolverStatus_t cusolverGetVersion(int *version)
{
    REQUIRE(version, CUSOLVER_STATUS_INVALID_VALUE);
    *version = short_version(VERSION);
    return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t *handle)
{
    CUdeviceptr memory;
    REQUIRE(handle, CUSOLVER_STATUS_INVALID_VALUE);
    REQUIRE(client_enter() == CUDA_SUCCESS, CUSOLVER_STATUS_NOT_INITIALIZED);
    TRY(routine_status(driver.cuMemAlloc(&memory, HANDLE_BYTES)));
    *handle = zeroed(sizeof **handle);
    **handle = (struct cusolverDnContext){memory, NULL, CUSOLVER_DETERMINISTIC_RESULTS};
    return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle)
{
    REQUIRE(handle, CUSOLVER_STATUS_NOT_INITIALIZED);
    driver.cuMemFree(handle->memory);
    free(handle);
    return CUSOLVER_STATUS_SUCCESS;
}

HANDLE_SETTING(cusolverStatus_t, stream, cusolverDnSetStream, cusolverDnGetStream)
HANDLE_SETTING(cusolverStatus_t, deterministic_mode, cusolverDnSetDeterministicMode,
               cusolverDnGetDeterministicMode)

/* The sparse solvers have the same handle here. */
#define SPARSE_TWIN(name) \
    __typeof__(cusolverDn##name) cusolverSp##name __attribute__((alias("cusolverDn" #name)));

SPARSE_TWIN(Create)
SPARSE_TWIN(Destroy)
SPARSE_TWIN(SetStream)
SPARSE_TWIN(GetStream)

OPAQUE_OBJECT(cusolverDnCreateParams, cusolverDnDestroyParams)
OPAQUE_OBJECT(cusolverDnCreateSyevjInfo, cusolverDnDestroySyevjInfo)
OPAQUE_OBJECT(cusolverDnCreateGesvdjInfo, cusolverDnDestroyGesvdjInfo)

IGNORED_SETTING(cusolverDnSetAdvOptions)
IGNORED_SETTING(cusolverDnSetMathMode)
IGNORED_SETTING(cusolverDnSetEmulationStrategy)
IGNORED_SETTING(cusolverDnXsyevjSetTolerance)
IGNORED_SETTING(cusolverDnXsyevjSetMaxSweeps)
IGNORED_SETTING(cusolverDnXsyevjSetSortEig)
IGNORED_SETTING(cusolverDnXgesvdjSetTolerance)
IGNORED_SETTING(cusolverDnXgesvdjSetMaxSweeps)
IGNORED_SETTING(cusolverDnXgesvdjSetSortEig)

/* A copy of the matrix, and room for the eigenvalues of its shorter side. */
static size_t svd_elements(size_t rows, size_t columns)
{
    size_t side = smaller(rows, columns);
    return rows * columns + 3 * side * side;
}

/* For each matrix of a batch. It gives what cupy/cupy#7261 reports for sides of 2 and 4. */
static size_t jacobi_elements(size_t side)
{
    return 1024 + (side + 1) * (side + 1);
}

#include "cusolver/routines.def"
