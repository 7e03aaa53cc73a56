/* A descriptor gives back what it was given. */
#include "cusparse/library.h"

typedef struct cusparseSpMatDescr *matrix_t;

/* The same call for constant data, or for another kind of descriptor. */
#define TWIN(twin, name) \
    __typeof__(cusparse##name) cusparse##twin __attribute__((alias("cusparse" #name)));

#define GIVE(place, value) \
    if (place)             \
    *(place) = (value)

static cusparseStatus_t create(matrix_t *created, struct cusparseSpMatDescr matrix)
{
    REQUIRE_VALUE(created && matrix.rows >= 0 && matrix.columns >= 0 && matrix.entries >= 0);
    *created = zeroed(sizeof matrix);
    **created = matrix;
    (*created)->batch = 1;
    return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseDestroySpMat(cusparseConstSpMatDescr_t matrix)
{
    free((void *)matrix);
    return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseCreateCsr(cusparseSpMatDescr_t *matrix, int64_t rows, int64_t columns,
                                   int64_t entries, void *offsets, void *indices, void *values,
                                   cusparseIndexType_t offset_type, cusparseIndexType_t index_type,
                                   cusparseIndexBase_t base, cudaDataType type)
{
    return create(matrix, (struct cusparseSpMatDescr){CUSPARSE_FORMAT_CSR, rows, columns, entries,
                                                      offsets, indices, values, offset_type,
                                                      index_type, base, .type = type});
}

static cusparseStatus_t with_format(cusparseStatus_t status, matrix_t *matrix,
                                    cusparseFormat_t format)
{
    if (status == CUSPARSE_STATUS_SUCCESS)
        (*matrix)->format = format;
    return status;
}

cusparseStatus_t cusparseCreateCsc(cusparseSpMatDescr_t *matrix, int64_t rows, int64_t columns,
                                   int64_t entries, void *offsets, void *indices, void *values,
                                   cusparseIndexType_t offset_type, cusparseIndexType_t index_type,
                                   cusparseIndexBase_t base, cudaDataType type)
{
    return with_format(cusparseCreateCsr(matrix, rows, columns, entries, offsets, indices, values,
                                         offset_type, index_type, base, type),
                       matrix, CUSPARSE_FORMAT_CSC);
}

cusparseStatus_t cusparseCreateCoo(cusparseSpMatDescr_t *matrix, int64_t rows, int64_t columns,
                                   int64_t entries, void *row_indices, void *column_indices,
                                   void *values, cusparseIndexType_t index_type,
                                   cusparseIndexBase_t base, cudaDataType type)
{
    return with_format(cusparseCreateCsr(matrix, rows, columns, entries, row_indices,
                                         column_indices, values, index_type, index_type, base,
                                         type),
                       matrix, CUSPARSE_FORMAT_COO);
}

cusparseStatus_t cusparseCreateBsr(cusparseSpMatDescr_t *matrix, int64_t rows, int64_t columns,
                                   int64_t blocks, UNUSED int64_t block_rows,
                                   UNUSED int64_t block_columns, void *offsets, void *indices,
                                   void *values, cusparseIndexType_t offset_type,
                                   cusparseIndexType_t index_type, cusparseIndexBase_t base,
                                   cudaDataType type, UNUSED cusparseOrder_t order)
{
    return with_format(cusparseCreateCsr(matrix, rows, columns, blocks, offsets, indices, values,
                                         offset_type, index_type, base, type),
                       matrix, CUSPARSE_FORMAT_BSR);
}

cusparseStatus_t cusparseCreateSpVec(cusparseSpVecDescr_t *vector, int64_t size, int64_t entries,
                                     void *indices, void *values, cusparseIndexType_t index_type,
                                     cusparseIndexBase_t base, cudaDataType type)
{
    return cusparseCreateCoo(vector, size, 1, entries, NULL, indices, values, index_type, base,
                             type);
}

cusparseStatus_t cusparseCreateDnMat(cusparseDnMatDescr_t *matrix, int64_t rows, int64_t columns,
                                     int64_t stride, void *values, cudaDataType type,
                                     cusparseOrder_t order)
{
    return create(matrix, (struct cusparseSpMatDescr){.rows = rows,
                                                      .columns = columns,
                                                      .values = values,
                                                      .type = type,
                                                      .stride = stride,
                                                      .order = order});
}

cusparseStatus_t cusparseCreateDnVec(cusparseDnVecDescr_t *vector, int64_t size, void *values,
                                     cudaDataType type)
{
    return cusparseCreateDnMat(vector, size, 1, size, values, type, 0);
}

cusparseStatus_t cusparseCsrGet(cusparseSpMatDescr_t matrix, int64_t *rows, int64_t *columns,
                                int64_t *entries, void **offsets, void **indices, void **values,
                                cusparseIndexType_t *offset_type, cusparseIndexType_t *index_type,
                                cusparseIndexBase_t *base, cudaDataType *type)
{
    TRY(cusparseSpMatGetSize(matrix, rows, columns, entries));
    GIVE(offsets, matrix->offsets);
    GIVE(indices, matrix->indices);
    GIVE(values, matrix->values);
    GIVE(offset_type, matrix->offset_type);
    GIVE(index_type, matrix->index_type);
    GIVE(base, matrix->base);
    GIVE(type, matrix->type);
    return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseCooGet(cusparseSpMatDescr_t matrix, int64_t *rows, int64_t *columns,
                                int64_t *entries, void **row_indices, void **column_indices,
                                void **values, cusparseIndexType_t *index_type,
                                cusparseIndexBase_t *base, cudaDataType *type)
{
    return cusparseCsrGet(matrix, rows, columns, entries, row_indices, column_indices, values, NULL,
                          index_type, base, type);
}

cusparseStatus_t cusparseSpVecGet(cusparseSpVecDescr_t vector, int64_t *size, int64_t *entries,
                                  void **indices, void **values, cusparseIndexType_t *index_type,
                                  cusparseIndexBase_t *base, cudaDataType *type)
{
    return cusparseCooGet(vector, size, NULL, entries, NULL, indices, values, index_type, base,
                          type);
}

cusparseStatus_t cusparseDnMatGet(cusparseDnMatDescr_t matrix, int64_t *rows, int64_t *columns,
                                  int64_t *stride, void **values, cudaDataType *type,
                                  cusparseOrder_t *order)
{
    TRY(cusparseCooGet(matrix, rows, columns, NULL, NULL, NULL, values, NULL, NULL, type));
    GIVE(stride, matrix->stride);
    GIVE(order, matrix->order);
    return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseDnVecGet(cusparseDnVecDescr_t vector, int64_t *size, void **values,
                                  cudaDataType *type)
{
    return cusparseDnMatGet(vector, size, NULL, NULL, values, type, NULL);
}

cusparseStatus_t cusparseSpMatGetSize(cusparseConstSpMatDescr_t matrix, int64_t *rows,
                                      int64_t *columns, int64_t *entries)
{
    REQUIRE_VALUE(matrix);
    GIVE(rows, matrix->rows);
    GIVE(columns, matrix->columns);
    GIVE(entries, matrix->entries);
    return CUSPARSE_STATUS_SUCCESS;
}

#define GETTER(name, descriptor_type, member)                                               \
    cusparseStatus_t name(descriptor_type matrix, __typeof__(((matrix_t)0)->member) *value) \
    {                                                                                       \
        REQUIRE_VALUE(matrix &&value);                                                      \
        *value = matrix->member;                                                            \
        return CUSPARSE_STATUS_SUCCESS;                                                     \
    }

GETTER(cusparseSpMatGetFormat, cusparseConstSpMatDescr_t, format)
GETTER(cusparseSpMatGetIndexBase, cusparseConstSpMatDescr_t, base)
GETTER(cusparseSpMatGetStridedBatch, cusparseConstSpMatDescr_t, batch)
GETTER(cusparseSpMatGetValues, cusparseSpMatDescr_t, values)

cusparseStatus_t cusparseSpMatSetValues(cusparseSpMatDescr_t matrix, void *values)
{
    REQUIRE_VALUE(matrix);
    matrix->values = values;
    return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseCsrSetPointers(cusparseSpMatDescr_t matrix, void *offsets, void *indices,
                                        void *values)
{
    TRY(cusparseSpMatSetValues(matrix, values));
    matrix->offsets = offsets;
    matrix->indices = indices;
    return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseDnMatSetStridedBatch(cusparseDnMatDescr_t matrix, int batch,
                                              int64_t stride)
{
    REQUIRE_VALUE(matrix && batch > 0);
    matrix->batch = batch;
    matrix->batch_stride = stride;
    return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseDnMatGetStridedBatch(cusparseConstDnMatDescr_t matrix, int *batch,
                                              int64_t *stride)
{
    TRY(cusparseSpMatGetStridedBatch(matrix, batch));
    GIVE(stride, matrix->batch_stride);
    return CUSPARSE_STATUS_SUCCESS;
}

IGNORED_SETTING(cusparseSpMatSetAttribute)

TWIN(CreateConstCsr, CreateCsr)
TWIN(CreateConstCsc, CreateCsc)
TWIN(CreateConstCoo, CreateCoo)
TWIN(CreateConstBsr, CreateBsr)
TWIN(CreateConstSpVec, CreateSpVec)
TWIN(CreateConstDnMat, CreateDnMat)
TWIN(CreateConstDnVec, CreateDnVec)
TWIN(DestroySpVec, DestroySpMat)
TWIN(DestroyDnMat, DestroySpMat)
TWIN(DestroyDnVec, DestroySpMat)
TWIN(CscGet, CsrGet)
TWIN(ConstCscGet, CsrGet)
TWIN(ConstCsrGet, CsrGet)
TWIN(ConstCooGet, CooGet)
TWIN(ConstSpVecGet, SpVecGet)
TWIN(ConstDnMatGet, DnMatGet)
TWIN(ConstDnVecGet, DnVecGet)
TWIN(SpVecGetValues, SpMatGetValues)
TWIN(DnMatGetValues, SpMatGetValues)
TWIN(DnVecGetValues, SpMatGetValues)
TWIN(ConstSpMatGetValues, SpMatGetValues)
TWIN(ConstSpVecGetValues, SpMatGetValues)
TWIN(ConstDnMatGetValues, SpMatGetValues)
TWIN(ConstDnVecGetValues, SpMatGetValues)
TWIN(SpVecSetValues, SpMatSetValues)
TWIN(DnMatSetValues, SpMatSetValues)
TWIN(DnVecSetValues, SpMatSetValues)
TWIN(SpVecGetIndexBase, SpMatGetIndexBase)
TWIN(CscSetPointers, CsrSetPointers)
TWIN(CooSetPointers, CsrSetPointers)
TWIN(CooSetStridedBatch, DnMatSetStridedBatch)
TWIN(CsrSetStridedBatch, DnMatSetStridedBatch)
TWIN(BsrSetStridedBatch, DnMatSetStridedBatch)

/* The older routines' descriptor */

struct cusparseMatDescr {
    unsigned Type, FillMode, DiagType, IndexBase;
};

cusparseStatus_t cusparseCreateMatDescr(cusparseMatDescr_t *descriptor)
{
    REQUIRE_VALUE(descriptor);
    *descriptor = zeroed(sizeof **descriptor);
    return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseDestroyMatDescr(cusparseMatDescr_t descriptor)
{
    free(descriptor);
    return CUSPARSE_STATUS_SUCCESS;
}

#define PROPERTY(name)                                                                   \
    cusparseStatus_t cusparseSetMat##name(cusparseMatDescr_t descriptor, unsigned value) \
    {                                                                                    \
        REQUIRE_VALUE(descriptor);                                                       \
        descriptor->name = value;                                                        \
        return CUSPARSE_STATUS_SUCCESS;                                                  \
    }                                                                                    \
    unsigned cusparseGetMat##name(cusparseMatDescr_t descriptor)                         \
    {                                                                                    \
        return descriptor ? descriptor->name : 0;                                        \
    }

PROPERTY(Type)
PROPERTY(FillMode)
PROPERTY(DiagType)
PROPERTY(IndexBase)
