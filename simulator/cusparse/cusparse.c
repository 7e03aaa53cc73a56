#include "cusparse/library.h"

/* CUDA 12 and 13 have the same soname for this library. */
enum { VERSION = 120710 };

cusparseStatus_t routine_status(CUresult result)
{
    switch (result) {
    case CUDA_SUCCESS:
        return CUSPARSE_STATUS_SUCCESS;
    case CUDA_ERROR_NOT_INITIALIZED:
        return CUSPARSE_STATUS_NOT_INITIALIZED;
    case CUDA_ERROR_OUT_OF_MEMORY:
        return CUSPARSE_STATUS_ALLOC_FAILED;
    case CUDA_ERROR_INVALID_VALUE:
        return CUSPARSE_STATUS_INVALID_VALUE;
    default:
        return CUSPARSE_STATUS_EXECUTION_FAILED;
    }
}

const char *cusparseGetErrorName(cusparseStatus_t status)
{
    switch (status) {
        NAME_CASE(CUSPARSE_STATUS_SUCCESS);
        NAME_CASE(CUSPARSE_STATUS_NOT_INITIALIZED);
        NAME_CASE(CUSPARSE_STATUS_ALLOC_FAILED);
        NAME_CASE(CUSPARSE_STATUS_INVALID_VALUE);
        NAME_CASE(CUSPARSE_STATUS_EXECUTION_FAILED);
        NAME_CASE(CUSPARSE_STATUS_NOT_SUPPORTED);
    }
    return "unrecognized error code";
}

const char *cusparseGetErrorString(cusparseStatus_t status)
{
    return cusparseGetErrorName(status);
}

cusparseStatus_t cusparseGetProperty(libraryPropertyType part, int *value)
{
    REQUIRE_VALUE(version_property(VERSION, part, value));
    return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseGetVersion(UNUSED cusparseHandle_t handle, int *version)
{
    REQUIRE_VALUE(version);
    *version = short_version(VERSION);
    return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseCreate(cusparseHandle_t *handle)
{
    REQUIRE_VALUE(handle);
    REQUIRE(client_enter() == CUDA_SUCCESS, CUSPARSE_STATUS_NOT_INITIALIZED);
    *handle = zeroed(sizeof **handle);
    return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseDestroy(cusparseHandle_t handle)
{
    REQUIRE(handle, CUSPARSE_STATUS_NOT_INITIALIZED);
    free(handle);
    return CUSPARSE_STATUS_SUCCESS;
}

HANDLE_SETTING(cusparseStatus_t, stream, cusparseSetStream, cusparseGetStream)
HANDLE_SETTING(cusparseStatus_t, pointer_mode, cusparseSetPointerMode, cusparseGetPointerMode)

#define INFO(name) OPAQUE_OBJECT(cusparseCreate##name##Info, cusparseDestroy##name##Info)

INFO(Csric02)
INFO(Bsric02)
INFO(Csrilu02)
INFO(Bsrilu02)
INFO(Bsrsv2)
INFO(Bsrsm2)
INFO(Csru2csr)
OPAQUE_OBJECT(cusparseSpSV_createDescr, cusparseSpSV_destroyDescr)
OPAQUE_OBJECT(cusparseSpSM_createDescr, cusparseSpSM_destroyDescr)

static size_t rows_of(const struct routine_call *call)
{
    cusparseConstSpMatDescr_t matrix = call->object;
    return matrix ? (size_t)matrix->rows : 0;
}

static size_t entries_of(const struct routine_call *call)
{
    cusparseConstSpMatDescr_t matrix = call->object;
    return matrix ? (size_t)matrix->entries : 0;
}

static size_t assumed(const struct routine_call *call, size_t count)
{
    warn_of_assumed_count(call->name, count);
    return count;
}

#include "cusparse/routines.def"
