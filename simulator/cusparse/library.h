#ifndef SIMULATOR_CUSPARSE_LIBRARY_H
#define SIMULATOR_CUSPARSE_LIBRARY_H

#include "abi/cusparse.h"
#include "client/routine.h"

/* The estimates: a product with a dense operand takes an index for each row. Sorts, conversions and
 * triangular solves take two copies of a key and an index for each stored entry. */
#define ROW_BYTES ((size_t)4)
#define ENTRY_BYTES ((size_t)16)

struct cusparseContext {
    cudaStream_t stream;
    cusparsePointerMode_t pointer_mode;
};

/* A vector has one column. */
struct cusparseSpMatDescr {
    cusparseFormat_t format;
    int64_t rows, columns, entries;
    void *offsets, *indices, *values;
    cusparseIndexType_t offset_type, index_type;
    cusparseIndexBase_t base;
    cudaDataType type;
    int64_t stride;
    cusparseOrder_t order;
    int batch;
    int64_t batch_stride;
};

#define ROUTINE_HANDLE cusparseHandle_t
#define REQUIRE_VALUE(condition) REQUIRE(condition, CUSPARSE_STATUS_INVALID_VALUE)

cusparseStatus_t routine_status(CUresult result);

#endif
