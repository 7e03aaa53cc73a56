/* Routines whose result is a sparse matrix. No kernel counts its entries, so it has the most that
 * it could have, if the operands' entries are spread evenly. */
#include "cusparse/library.h"

struct cusparseSpGEMMDescr {
    size_t products;
};

static cusparseStatus_t count_entries(const char *name, cusparseHandle_t handle,
                                      cusparseSpMatDescr_t result, size_t most)
{
    result->entries = (int64_t)smaller(most, saturating_product(result->rows, result->columns));
    warn_of_assumed_count(name, result->entries);
    return routine_status(client_launch(handle->stream));
}

cusparseStatus_t cusparseDenseToSparse_analysis(cusparseHandle_t handle,
                                                cusparseConstDnMatDescr_t dense,
                                                cusparseSpMatDescr_t sparse,
                                                UNUSED cusparseDenseToSparseAlg_t algorithm,
                                                UNUSED void *workspace)
{
    REQUIRE_VALUE(handle && dense && sparse);
    return count_entries("cusparseDenseToSparse", handle, sparse, INT64_MAX);
}

cusparseStatus_t cusparseSpGEMM_createDescr(cusparseSpGEMMDescr_t *product)
{
    REQUIRE_VALUE(product);
    *product = zeroed(sizeof **product);
    return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSpGEMM_destroyDescr(cusparseSpGEMMDescr_t product)
{
    free(product);
    return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSpGEMM_getNumProducts(cusparseSpGEMMDescr_t product, int64_t *count)
{
    REQUIRE_VALUE(product && count);
    *count = (int64_t)product->products;
    return CUSPARSE_STATUS_SUCCESS;
}

#define OPERANDS                                                                                \
    cusparseHandle_t handle, UNUSED cusparseOperation_t a_operation,                            \
        UNUSED cusparseOperation_t b_operation, UNUSED const void *alpha,                       \
        cusparseConstSpMatDescr_t a, cusparseConstSpMatDescr_t b, UNUSED const void *beta,      \
        cusparseSpMatDescr_t c, UNUSED cudaDataType type, UNUSED cusparseSpGEMMAlg_t algorithm, \
        cusparseSpGEMMDescr_t product

#define REQUIRE_OPERANDS() REQUIRE_VALUE(handle &&a &&b &&c &&product)

/* Each entry of A meets one row of B. */
cusparseStatus_t cusparseSpGEMM_workEstimation(OPERANDS, size_t *size, void *workspace)
{
    REQUIRE_OPERANDS();
    REQUIRE_VALUE(size);
    size_t rows = larger(b->rows, 1);
    product->products = saturating_product(a->entries, round_up(b->entries, rows) / rows);
    if (!workspace)
        *size = ROW_BYTES * (a->entries + 1);
    return CUSPARSE_STATUS_SUCCESS;
}

/* All products are written out and sorted, or a given share of them at a time. */
static size_t workspace_for(size_t products)
{
    size_t bytes = saturating_product(larger(products, 1), ENTRY_BYTES);
    note_estimate("cusparseSpGEMM", bytes);
    return bytes;
}

cusparseStatus_t cusparseSpGEMM_estimateMemory(OPERANDS, float share, size_t *size, void *workspace,
                                               size_t *size_to_compute)
{
    REQUIRE_OPERANDS();
    REQUIRE_VALUE(size);
    if (!workspace)
        *size = ROW_BYTES * (a->rows + 1);
    if (size_to_compute)
        *size_to_compute = workspace_for(
            (size_t)((double)product->products * (share > 0 && share < 1 ? share : 1)));
    return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSpGEMM_compute(OPERANDS, size_t *size, void *workspace)
{
    REQUIRE_OPERANDS();
    REQUIRE_VALUE(size);
    if (workspace)
        return count_entries("cusparseSpGEMM", handle, c, product->products);
    *size = workspace_for(product->products);
    return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSpGEMM_copy(OPERANDS)
{
    REQUIRE_OPERANDS();
    return routine_status(client_launch(handle->stream));
}
