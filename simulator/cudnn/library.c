#include "cudnn/library.h"

#include <stdlib.h>
#include <string.h>

/* What a handle takes from the driver. */
#define HANDLE_BYTES (2 * MIB)
/* The random generators of one multiprocessor. */
#define DROPOUT_STATE_BYTES (24 * KIB)

struct cudnnContext {
    CUdeviceptr memory;
    cudaStream_t stream;
};

const struct gpu_profile *card_profile(void)
{
    struct card_view card = {.profile = gpu_profile_at(0)};
    if (client_load() == CUDA_SUCCESS && services->card_count())
        services->view_card(0, &card);
    return card.profile;
}

size_t cudnnGetCudartVersion(void)
{
    return RUNTIME_VERSION;
}

/* The newest of the simulated cards: compute capability 9.0. */
size_t cudnnGetMaxDeviceVersion(void)
{
    return 900;
}

const char *cudnnGetErrorString(cudnnStatus_t status)
{
    switch (status) {
        NAME_CASE(CUDNN_STATUS_SUCCESS);
        NAME_CASE(CUDNN_STATUS_NOT_INITIALIZED);
        NAME_CASE(CUDNN_STATUS_BAD_PARAM);
        NAME_CASE(CUDNN_STATUS_NOT_SUPPORTED);
        NAME_CASE(CUDNN_STATUS_INTERNAL_ERROR);
        NAME_CASE(CUDNN_STATUS_EXECUTION_FAILED);
    }
    return "CUDNN_UNKNOWN_STATUS";
}

#if CUDA_MAJOR != 12
void cudnnGetLastErrorString(char *text, size_t size)
{
    if (text && size)
        *text = '\0';
}
#endif

cudnnStatus_t cudnnCreate(cudnnHandle_t *handle)
{
    CUdeviceptr memory;
    REQUIRE_PARAMETER(handle);
    REQUIRE(client_enter() == CUDA_SUCCESS, CUDNN_STATUS_NOT_INITIALIZED);
    REQUIRE(driver.cuMemAlloc(&memory, HANDLE_BYTES) == CUDA_SUCCESS, CUDNN_STATUS_INTERNAL_ERROR);
    *handle = zeroed(sizeof **handle);
    (*handle)->memory = memory;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t handle)
{
    if (handle)
        driver.cuMemFree(handle->memory);
    free(handle);
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream)
{
    REQUIRE_PARAMETER(handle);
    handle->stream = stream;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnGetStream(cudnnHandle_t handle, cudaStream_t *stream)
{
    REQUIRE_PARAMETER(handle && stream);
    *stream = handle->stream;
    return CUDNN_STATUS_SUCCESS;
}

size_t element_size(cudnnDataType_t type)
{
    if (type == CUDNN_DATA_HALF || type == CUDNN_DATA_BFLOAT16)
        return 2;
    return type == CUDNN_DATA_DOUBLE ? 8 : 4;
}

cudnnStatus_t answer_size(size_t *answer, size_t size)
{
    REQUIRE_PARAMETER(answer);
    *answer = size;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t run_kernel(cudnnHandle_t handle)
{
    REQUIRE_PARAMETER(handle);
    return client_launch(handle->stream) ? CUDNN_STATUS_EXECUTION_FAILED : CUDNN_STATUS_SUCCESS;
}

/* The calls that take a handle and write device memory only. They need not declare the rest. */
#define KERNEL(name)                          \
    cudnnStatus_t name(cudnnHandle_t handle); \
    cudnnStatus_t name(cudnnHandle_t handle)  \
    {                                         \
        return run_kernel(handle);            \
    }

KERNEL(cudnnBatchNormalizationForwardTraining)
KERNEL(cudnnBatchNormalizationForwardTrainingEx)
KERNEL(cudnnBatchNormalizationForwardInference)
KERNEL(cudnnBatchNormalizationBackward)
KERNEL(cudnnBatchNormalizationBackwardEx)
KERNEL(cudnnSpatialTfGridGeneratorForward)
KERNEL(cudnnSpatialTfGridGeneratorBackward)
KERNEL(cudnnSpatialTfSamplerForward)
KERNEL(cudnnSpatialTfSamplerBackward)
KERNEL(cudnnCTCLoss)
KERNEL(cudnnCTCLoss_v8)
KERNEL(cudnnRNNForward)
KERNEL(cudnnRNNBackwardData_v8)
KERNEL(cudnnRNNBackwardWeights_v8)
#if CUDA_MAJOR == 12
KERNEL(cudnnRNNForwardTraining)
KERNEL(cudnnRNNForwardInference)
KERNEL(cudnnRNNBackwardData)
KERNEL(cudnnRNNBackwardWeights)
#endif

DESCRIPTOR(Tensor, struct cudnnTensorStruct)
DESCRIPTOR(Filter, struct cudnnTensorStruct)
DESCRIPTOR(Dropout, char)
DESCRIPTOR(Activation, char)

cudnnStatus_t cudnnSetTensorNdDescriptor(cudnnTensorDescriptor_t tensor, cudnnDataType_t type,
                                         int rank, const int *sizes, const int *strides)
{
    REQUIRE_PARAMETER(tensor && rank > 0 && rank <= MOST_DIMENSIONS && sizes && strides);
    *tensor = (struct cudnnTensorStruct){.type = type, .rank = rank};
    memcpy(tensor->sizes, sizes, rank * sizeof *sizes);
    memcpy(tensor->strides, strides, rank * sizeof *strides);
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnGetTensorNdDescriptor(cudnnTensorDescriptor_t tensor, int room,
                                         cudnnDataType_t *type, int *rank, int *sizes, int *strides)
{
    REQUIRE_PARAMETER(tensor && type && rank && sizes);
    *type = tensor->type;
    *rank = tensor->rank;
    for (int index = 0; index < room && index < tensor->rank; index++) {
        sizes[index] = tensor->sizes[index];
        if (strides)
            strides[index] = tensor->strides[index];
    }
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetFilterNdDescriptor(cudnnFilterDescriptor_t filter, cudnnDataType_t type,
                                         cudnnTensorFormat_t format, int rank, const int *sizes)
{
    cudnnTensorDescriptor_t tensor = (cudnnTensorDescriptor_t)filter;
    TRY(cudnnSetTensorNdDescriptor(tensor, type, rank, sizes, sizes));
    tensor->format = format;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnGetFilterNdDescriptor(cudnnFilterDescriptor_t filter, int room,
                                         cudnnDataType_t *type, cudnnTensorFormat_t *format,
                                         int *rank, int *sizes)
{
    cudnnTensorDescriptor_t tensor = (cudnnTensorDescriptor_t)filter;
    REQUIRE_PARAMETER(tensor && format);
    *format = tensor->format;
    return cudnnGetTensorNdDescriptor(tensor, room, type, rank, sizes, NULL);
}

cudnnStatus_t cudnnSetActivationDescriptor(cudnnActivationDescriptor_t activation,
                                           UNUSED cudnnActivationMode_t mode,
                                           UNUSED cudnnNanPropagation_t nans, UNUSED double ceiling)
{
    REQUIRE_PARAMETER(activation);
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnDropoutGetStatesSize(UNUSED cudnnHandle_t handle, size_t *size)
{
    return answer_size(size, card_profile()->multiprocessors * DROPOUT_STATE_BYTES);
}

cudnnStatus_t cudnnRestoreDropoutDescriptor(cudnnDropoutDescriptor_t dropout, cudnnHandle_t handle,
                                            UNUSED float rate, UNUSED void *states,
                                            UNUSED size_t size, UNUSED unsigned long long seed)
{
    REQUIRE_PARAMETER(dropout && handle);
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetDropoutDescriptor(cudnnDropoutDescriptor_t dropout, cudnnHandle_t handle,
                                        float rate, void *states, size_t size,
                                        unsigned long long seed)
{
    TRY(cudnnRestoreDropoutDescriptor(dropout, handle, rate, states, size, seed));
    return states ? run_kernel(handle) : CUDNN_STATUS_SUCCESS;
}

#define NORMALIZATION                                              \
    UNUSED cudnnHandle_t handle, UNUSED cudnnBatchNormMode_t mode, \
        UNUSED cudnnBatchNormOps_t operations
#define TENSOR(name) UNUSED cudnnTensorDescriptor_t name
#define ACTIVATION UNUSED cudnnActivationDescriptor_t activation

cudnnStatus_t cudnnGetBatchNormalizationForwardTrainingExWorkspaceSize(NORMALIZATION, TENSOR(x),
                                                                       TENSOR(z), TENSOR(y),
                                                                       TENSOR(scale), ACTIVATION,
                                                                       size_t *size)
{
    return answer_size(size, 0);
}

cudnnStatus_t cudnnGetBatchNormalizationBackwardExWorkspaceSize(NORMALIZATION, TENSOR(x), TENSOR(y),
                                                                TENSOR(dy), TENSOR(dz), TENSOR(dx),
                                                                TENSOR(scale), ACTIVATION,
                                                                size_t *size)
{
    return answer_size(size, 0);
}

cudnnStatus_t cudnnGetBatchNormalizationTrainingExReserveSpaceSize(NORMALIZATION, ACTIVATION,
                                                                   TENSOR(x), size_t *size)
{
    return answer_size(size, 0);
}
