/* The spatial transformer, which serves grid_sample, and the CTC loss. */
#include <stdlib.h>

#include "cudnn/library.h"

DESCRIPTOR(SpatialTransformer, char)
DESCRIPTOR(CTCLoss, char)

cudnnStatus_t
cudnnSetSpatialTransformerNdDescriptor(cudnnSpatialTransformerDescriptor_t transformer,
                                       UNUSED cudnnSamplerType_t sampler,
                                       UNUSED cudnnDataType_t type, int rank, const int *sizes)
{
    REQUIRE_PARAMETER(transformer && rank > 0 && sizes);
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetCTCLossDescriptorEx(cudnnCTCLossDescriptor_t loss,
                                          UNUSED cudnnDataType_t type,
                                          UNUSED cudnnLossNormalizationMode_t normalization,
                                          UNUSED cudnnNanPropagation_t nans)
{
    REQUIRE_PARAMETER(loss);
    return CUDNN_STATUS_SUCCESS;
}

#if CUDA_MAJOR != 12
cudnnStatus_t cudnnSetCTCLossDescriptor_v9(cudnnCTCLossDescriptor_t loss, cudnnDataType_t type,
                                           cudnnLossNormalizationMode_t normalization,
                                           UNUSED cudnnCTCGradMode_t gradients,
                                           UNUSED int longest_label)
{
    return cudnnSetCTCLossDescriptorEx(loss, type, normalization, 0);
}
#endif

/* Taken to be as large as the probabilities. */
cudnnStatus_t cudnnGetCTCLossWorkspaceSize_v8(
    UNUSED cudnnHandle_t handle, UNUSED cudnnCTCLossAlgo_t algorithm, cudnnCTCLossDescriptor_t loss,
    cudnnTensorDescriptor_t probabilities, UNUSED cudnnTensorDescriptor_t gradients, size_t *size)
{
    REQUIRE_PARAMETER(loss && probabilities);
    size_t bytes = element_size(probabilities->type);
    for (int index = 0; index < probabilities->rank; index++)
        bytes = saturating_product(bytes, (size_t)probabilities->sizes[index]);
    return answer_size(size, bytes);
}

cudnnStatus_t cudnnGetCTCLossWorkspaceSize(
    cudnnHandle_t handle, cudnnTensorDescriptor_t probabilities, cudnnTensorDescriptor_t gradients,
    UNUSED const int *labels, UNUSED const int *label_lengths, UNUSED const int *input_lengths,
    cudnnCTCLossAlgo_t algorithm, cudnnCTCLossDescriptor_t loss, size_t *size)
{
    return cudnnGetCTCLossWorkspaceSize_v8(handle, algorithm, loss, probabilities, gradients, size);
}
