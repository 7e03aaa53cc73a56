/* cuBLAS and cuBLASLt share their statuses. */
#ifndef SIMULATOR_CUBLAS_STATUS_H
#define SIMULATOR_CUBLAS_STATUS_H

#include "abi/cublas.h"
#include "common/common.h"

static inline const char *status_name(cublasStatus_t status)
{
    switch (status) {
        NAME_CASE(CUBLAS_STATUS_SUCCESS);
        NAME_CASE(CUBLAS_STATUS_NOT_INITIALIZED);
        NAME_CASE(CUBLAS_STATUS_ALLOC_FAILED);
        NAME_CASE(CUBLAS_STATUS_INVALID_VALUE);
        NAME_CASE(CUBLAS_STATUS_MAPPING_ERROR);
        NAME_CASE(CUBLAS_STATUS_EXECUTION_FAILED);
        NAME_CASE(CUBLAS_STATUS_NOT_SUPPORTED);
    }
    return "<unknown>";
}

#endif
