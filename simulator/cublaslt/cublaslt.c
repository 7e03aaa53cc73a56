/* The caller brings cuBLASLt's workspace, so nothing in a descriptor bears on memory. */
#include <stdlib.h>

#include "abi/cublas.h"
#include "client/client.h"

size_t cublasLtGetVersion(void)
{
    return CUBLAS_VERSION;
}

static cublasStatus_t check(bool is_valid)
{
    return is_valid ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types. */
#define OBJECT(name, type, ...)                              \
    cublasStatus_t name##Create(type *object, ##__VA_ARGS__) \
    {                                                        \
        TRY(check(object));                                  \
        *object = zeroed(1);                                 \
        return CUBLAS_STATUS_SUCCESS;                        \
    }                                                        \
    cublasStatus_t name##Destroy(type object)                \
    {                                                        \
        free(object);                                        \
        return CUBLAS_STATUS_SUCCESS;                        \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define DESCRIPTOR(name, ...)                                                     \
    OBJECT(name, name##_t, ##__VA_ARGS__)                                         \
    cublasStatus_t name##SetAttribute(name##_t object, UNUSED unsigned attribute, \
                                      const void *value, size_t size)             \
    {                                                                             \
        return check(object && value && size);                                    \
    }

OBJECT(cublasLt, cublasLtHandle_t)
DESCRIPTOR(cublasLtMatmulPreference)
DESCRIPTOR(cublasLtMatmulDesc, UNUSED cublasComputeType_t compute_type,
           UNUSED cudaDataType scale_type)
DESCRIPTOR(cublasLtMatrixLayout, UNUSED cudaDataType type, UNUSED uint64_t rows,
           UNUSED uint64_t columns, UNUSED int64_t stride)

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t handle,
                                              cublasLtMatmulDesc_t operation,
                                              cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                              cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                              cublasLtMatmulPreference_t preference, int wanted,
                                              cublasLtMatmulHeuristicResult_t *results, int *count)
{
    TRY(check(handle && operation && a && b && c && d && preference && wanted > 0 && results &&
              count));
    results[0] = (cublasLtMatmulHeuristicResult_t){.state = CUBLAS_STATUS_SUCCESS, .wavesCount = 1};
    *count = 1;
    return CUBLAS_STATUS_SUCCESS;
}

#define MATRIX(name) UNUSED const void *name, UNUSED cublasLtMatrixLayout_t name##_layout

cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation,
                              UNUSED const void *alpha, MATRIX(a), MATRIX(b),
                              UNUSED const void *beta, MATRIX(c), UNUSED void *d,
                              UNUSED cublasLtMatrixLayout_t d_layout,
                              UNUSED const cublasLtMatmulAlgo_t *algorithm, UNUSED void *workspace,
                              UNUSED size_t workspace_size, cudaStream_t stream)
{
    TRY(check(handle && operation));
    return client_launch(stream) ? CUBLAS_STATUS_EXECUTION_FAILED : CUBLAS_STATUS_SUCCESS;
}
