/* The caller brings cuBLASLt's workspace, so nothing in a descriptor bears on memory. */
#include <stdlib.h>
#include <string.h>

#include "abi/cublas.h"
#include "client/routine.h"
#include "cublas/status.h"

size_t cublasLtGetVersion(void)
{
    return CUBLAS_VERSION;
}

size_t cublasLtGetCudartVersion(void)
{
    return RUNTIME_VERSION;
}

const char *cublasLtGetStatusName(cublasStatus_t status)
{
    return status_name(status);
}

const char *cublasLtGetStatusString(cublasStatus_t status)
{
    return status_name(status);
}

static cublasStatus_t check(bool is_valid)
{
    return is_valid ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

/* Every kind of object. XLA reads back what it has set, and no attribute exceeds eight bytes. An
 * object in the caller's own memory has room for only the first few. */
struct attributes {
    size_t count;
    uint64_t values[];
};

enum { CREATED_BYTES = 65 * sizeof(uint64_t), MOST_INITIAL_VALUES = 6 };

static cublasStatus_t initialize(void *object, size_t size,
                                 const uint64_t initial[static MOST_INITIAL_VALUES])
{
    struct attributes *attributes = object;

    TRY(check(object && size >= (1 + MOST_INITIAL_VALUES) * sizeof(uint64_t)));
    memset(object, 0, size);
    attributes->count = size / sizeof(uint64_t) - 1;
    memcpy(attributes->values, initial, MOST_INITIAL_VALUES * sizeof(uint64_t));
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t set_attribute(void *object, unsigned attribute, const void *value,
                                    size_t size)
{
    struct attributes *attributes = object;

    TRY(check(object && value && size));
    if (attribute < attributes->count)
        memcpy(&attributes->values[attribute], value, smaller(size, sizeof(uint64_t)));
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t get_attribute(const void *object, unsigned attribute, void *value,
                                    size_t size, size_t *written)
{
    const struct attributes *attributes = object;

    TRY(check(object && attribute < attributes->count && value && size &&
              size <= sizeof(uint64_t)));
    memcpy(value, &attributes->values[attribute], size);
    if (written)
        *written = size;
    return CUBLAS_STATUS_SUCCESS;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types. */
#define DESTRUCTOR(name, type)                \
    cublasStatus_t name##Destroy(type object) \
    {                                         \
        free(object);                         \
        return CUBLAS_STATUS_SUCCESS;         \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define DESCRIPTOR(name)                                                                      \
    DESTRUCTOR(name, name##_t)                                                                \
    cublasStatus_t name##SetAttribute(name##_t object, unsigned attribute, const void *value, \
                                      size_t size)                                            \
    {                                                                                         \
        return set_attribute(object, attribute, value, size);                                 \
    }                                                                                         \
    cublasStatus_t name##GetAttribute(name##_t object, unsigned attribute, void *value,       \
                                      size_t size, size_t *written)                           \
    {                                                                                         \
        return get_attribute(object, attribute, value, size, written);                        \
    }

DESTRUCTOR(cublasLt, cublasLtHandle_t)
DESCRIPTOR(cublasLtMatmulPreference)
DESCRIPTOR(cublasLtMatmulDesc)
DESCRIPTOR(cublasLtMatrixLayout)
DESCRIPTOR(cublasLtMatrixTransformDesc)

#define VALUES(...) ((const uint64_t[MOST_INITIAL_VALUES]){__VA_ARGS__})

cublasStatus_t cublasLtMatmulPreferenceInit_internal(cublasLtMatmulPreference_t preference,
                                                     size_t size)
{
    return initialize(preference, size, VALUES(0));
}

cublasStatus_t cublasLtMatmulDescInit_internal(cublasLtMatmulDesc_t operation, size_t size,
                                               cublasComputeType_t compute_type,
                                               cudaDataType scale_type)
{
    return initialize(operation, size,
                      VALUES([CUBLASLT_MATMUL_DESC_COMPUTE_TYPE] = compute_type,
                             [CUBLASLT_MATMUL_DESC_SCALE_TYPE] = scale_type));
}

cublasStatus_t cublasLtMatrixLayoutInit_internal(cublasLtMatrixLayout_t layout, size_t size,
                                                 cudaDataType type, uint64_t rows, uint64_t columns,
                                                 int64_t stride)
{
    return initialize(
        layout, size,
        VALUES([CUBLASLT_MATRIX_LAYOUT_TYPE] = type, [CUBLASLT_MATRIX_LAYOUT_ROWS] = rows,
               [CUBLASLT_MATRIX_LAYOUT_COLS] = columns,
               [CUBLASLT_MATRIX_LAYOUT_LD] = (uint64_t)stride,
               [CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT] = 1));
}

cublasStatus_t cublasLtMatrixTransformDescInit_internal(cublasLtMatrixTransformDesc_t transform,
                                                        size_t size, cudaDataType scale_type)
{
    return initialize(transform, size, VALUES(scale_type));
}

#define CREATE(object, initializer, ...) \
    TRY(check(object));                  \
    *(object) = zeroed(CREATED_BYTES);   \
    return initializer(*(object), CREATED_BYTES, ##__VA_ARGS__)

cublasStatus_t cublasLtCreate(cublasLtHandle_t *handle)
{
    CREATE(handle, initialize, VALUES(0));
}

cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t *preference)
{
    CREATE(preference, cublasLtMatmulPreferenceInit_internal);
}

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t *operation,
                                        cublasComputeType_t compute_type, cudaDataType scale_type)
{
    CREATE(operation, cublasLtMatmulDescInit_internal, compute_type, scale_type);
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t *layout, cudaDataType type,
                                          uint64_t rows, uint64_t columns, int64_t stride)
{
    CREATE(layout, cublasLtMatrixLayoutInit_internal, type, rows, columns, stride);
}

cublasStatus_t cublasLtMatrixTransformDescCreate(cublasLtMatrixTransformDesc_t *transform,
                                                 cudaDataType scale_type)
{
    CREATE(transform, cublasLtMatrixTransformDescInit_internal, scale_type);
}

cublasStatus_t cublasLtGetProperty(libraryPropertyType part, int *value)
{
    return check(version_property(CUBLAS_VERSION, part, value));
}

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

/* A size of 0 asks for the attribute's size. */
static cublasStatus_t give_attribute(uint64_t answer, size_t needed, void *value, size_t size,
                                     size_t *written)
{
    TRY(check(size ? value && (size == needed || !needed) : written != NULL));
    if (size)
        memcpy(value, &answer, needed);
    if (written)
        *written = needed;
    return CUBLAS_STATUS_SUCCESS;
}

/* The one algorithm that the heuristic offers is number 0, with nothing tiled or split. */
cublasStatus_t cublasLtMatmulAlgoConfigGetAttribute(const cublasLtMatmulAlgo_t *algorithm,
                                                    unsigned attribute, void *value, size_t size,
                                                    size_t *written)
{
    bool is_short = attribute >= CUBLASLT_ALGO_CONFIG_INNER_SHAPE_ID;

    TRY(check(algorithm && attribute <= CUBLASLT_ALGO_CONFIG_CLUSTER_SHAPE_ID));
    return give_attribute(attribute == CUBLASLT_ALGO_CONFIG_SPLITK_NUM,
                          is_short ? sizeof(uint16_t) : sizeof(uint32_t), value, size, written);
}

cublasStatus_t cublasLtMatmulAlgoConfigSetAttribute(cublasLtMatmulAlgo_t *algorithm,
                                                    unsigned attribute, const void *value,
                                                    size_t size)
{
    return check(algorithm && attribute <= CUBLASLT_ALGO_CONFIG_CLUSTER_SHAPE_ID && value && size);
}

cublasStatus_t cublasLtMatmulAlgoInit(cublasLtHandle_t handle,
                                      UNUSED cublasComputeType_t compute_type,
                                      UNUSED cudaDataType scale_type, UNUSED cudaDataType a,
                                      UNUSED cudaDataType b, UNUSED cudaDataType c,
                                      UNUSED cudaDataType d, UNUSED int id,
                                      cublasLtMatmulAlgo_t *algorithm)
{
    TRY(check(handle && algorithm));
    *algorithm = (cublasLtMatmulAlgo_t){0};
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulAlgoCheck(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation,
                                       cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                       cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                       const cublasLtMatmulAlgo_t *algorithm,
                                       cublasLtMatmulHeuristicResult_t *result)
{
    TRY(check(handle && operation && a && b && c && d && algorithm && result));
    *result = (cublasLtMatmulHeuristicResult_t){.state = CUBLAS_STATUS_SUCCESS, .wavesCount = 1};
    return CUBLAS_STATUS_SUCCESS;
}

/* It has no options, so its lists are empty, and it takes any alignment. */
cublasStatus_t cublasLtMatmulAlgoCapGetAttribute(const cublasLtMatmulAlgo_t *algorithm,
                                                 unsigned attribute, void *value, size_t size,
                                                 size_t *written)
{
    bool is_list =
        attribute == CUBLASLT_ALGO_CAP_TILE_IDS || attribute == CUBLASLT_ALGO_CAP_STAGES_IDS;
    bool is_long = attribute == CUBLASLT_ALGO_CAP_NUMERICAL_IMPL_FLAGS;
    bool is_alignment = attribute >= CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_A_BYTES &&
                        attribute <= CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_D_BYTES;
    size_t width = is_long ? sizeof(uint64_t) : sizeof(uint32_t);

    TRY(check(algorithm));
    return give_attribute(is_alignment, is_list ? 0 : width, value, size, written);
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

cublasStatus_t cublasLtMatrixTransform(cublasLtHandle_t handle,
                                       cublasLtMatrixTransformDesc_t transform,
                                       UNUSED const void *alpha, MATRIX(a), UNUSED const void *beta,
                                       MATRIX(b), UNUSED void *c,
                                       UNUSED cublasLtMatrixLayout_t c_layout, cudaStream_t stream)
{
    TRY(check(handle && transform));
    return client_launch(stream) ? CUBLAS_STATUS_EXECUTION_FAILED : CUBLAS_STATUS_SUCCESS;
}
