/* Recurrent networks. The weights lie layer by layer, each direction being a layer of its own: the
 * input's matrix for each gate, the state's, a projection if there is one, and then the biases. */
#include <stdlib.h>

#include "cudnn/library.h"

struct cudnnRNNStruct {
    cudnnDataType_t type;
    int gates, directions, layers;
    int input, hidden, output; /* The output is narrower than the state under a projection. */
};

struct cudnnRNNDataStruct {
    size_t steps; /* Over the whole batch. */
};

struct parameter {
    size_t offset;
    int rows, columns;
};

DESCRIPTOR(RNN, struct cudnnRNNStruct)
DESCRIPTOR(RNNData, struct cudnnRNNDataStruct)

cudnnStatus_t cudnnSetRNNDescriptor_v8(
    cudnnRNNDescriptor_t rnn, UNUSED cudnnRNNAlgo_t algorithm, cudnnRNNMode_t cell,
    cudnnRNNBiasMode_t biases, cudnnDirectionMode_t direction, cudnnRNNInputMode_t input_mode,
    cudnnDataType_t type, UNUSED cudnnDataType_t precision, UNUSED cudnnMathType_t math,
    int32_t input, int32_t hidden, int32_t projection, int32_t layers,
    UNUSED cudnnDropoutDescriptor_t dropout, UNUSED uint32_t flags)
{
    static const int gates[] = {
        [CUDNN_RNN_RELU] = 1, [CUDNN_RNN_TANH] = 1, [CUDNN_LSTM] = 4, [CUDNN_GRU] = 3};
    REQUIRE_PARAMETER(rnn && cell < COUNT_OF(gates) && hidden > 0 && layers > 0);
    if (biases != CUDNN_RNN_DOUBLE_BIAS || input_mode != CUDNN_LINEAR_INPUT) {
        complain_unsupported("cudnnSetRNNDescriptor_v8 without both biases and a linear input");
        return CUDNN_STATUS_NOT_SUPPORTED;
    }
    *rnn = (struct cudnnRNNStruct){
        .type = type,
        .gates = gates[cell],
        .directions = direction == CUDNN_BIDIRECTIONAL ? 2 : 1,
        .layers = layers,
        .input = input,
        .hidden = hidden,
        .output = projection > 0 ? projection : hidden,
    };
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetRNNDataDescriptor(cudnnRNNDataDescriptor_t data, UNUSED cudnnDataType_t type,
                                        UNUSED cudnnRNNDataLayout_t layout, int longest, int batch,
                                        UNUSED int width, UNUSED const int *lengths,
                                        UNUSED void *padding)
{
    REQUIRE_PARAMETER(data && longest > 0 && batch > 0);
    data->steps = (size_t)longest * (size_t)batch;
    return CUDNN_STATUS_SUCCESS;
}

/* A layer's parameters in their order: its matrices, one for the projection, and its biases. */
static int parameters_per_layer(cudnnRNNDescriptor_t rnn)
{
    return 4 * rnn->gates + 1;
}

static struct parameter shape_of(cudnnRNNDescriptor_t rnn, int layer, int index)
{
    int input = layer < rnn->directions ? rnn->input : rnn->directions * rnn->output;
    if (index < 2 * rnn->gates)
        return (struct parameter){0, rnn->hidden, index < rnn->gates ? input : rnn->output};
    if (index == 2 * rnn->gates)
        return (struct parameter){0, rnn->output == rnn->hidden ? 0 : rnn->output, rnn->hidden};
    return (struct parameter){0, rnn->hidden, 1};
}

static struct parameter find_parameter(cudnnRNNDescriptor_t rnn, int layer, int index)
{
    int count = parameters_per_layer(rnn);
    struct parameter found = shape_of(rnn, layer, index);
    for (int earlier = 0; earlier < layer * count + index; earlier++) {
        struct parameter shape = shape_of(rnn, earlier / count, earlier % count);
        found.offset += (size_t)shape.rows * (size_t)shape.columns * element_size(rnn->type);
    }
    return found;
}

cudnnStatus_t cudnnGetRNNWeightSpaceSize(UNUSED cudnnHandle_t handle, cudnnRNNDescriptor_t rnn,
                                         size_t *size)
{
    REQUIRE_PARAMETER(rnn);
    return answer_size(size, find_parameter(rnn, rnn->layers * rnn->directions, 0).offset);
}

static void describe(struct parameter parameter, cudnnDataType_t type, const void *weights,
                     cudnnTensorDescriptor_t tensor, void **address)
{
    int rows = parameter.rows, columns = parameter.columns;
    if (tensor) {
        *tensor = (struct cudnnTensorStruct){.type = type,
                                             .rank = rows ? 3 : 0,
                                             .sizes = {1, rows, columns},
                                             .strides = {rows * columns, columns, 1}};
    }
    if (address)
        *address = rows ? (char *)weights + parameter.offset : NULL;
}

cudnnStatus_t cudnnGetRNNWeightParams(UNUSED cudnnHandle_t handle, cudnnRNNDescriptor_t rnn,
                                      int32_t layer, UNUSED size_t size, const void *weights,
                                      int32_t index, cudnnTensorDescriptor_t matrix,
                                      void **matrix_address, cudnnTensorDescriptor_t bias,
                                      void **bias_address)
{
    REQUIRE_PARAMETER(rnn && layer >= 0 && layer < rnn->layers * rnn->directions);
    int projection = 2 * rnn->gates;
    REQUIRE_PARAMETER(index >= 0 && index <= projection);
    struct parameter no_bias = {0};
    describe(find_parameter(rnn, layer, index), rnn->type, weights, matrix, matrix_address);
    describe(index < projection ? find_parameter(rnn, layer, projection + 1 + index) : no_bias,
             rnn->type, weights, bias, bias_address);
    return CUDNN_STATUS_SUCCESS;
}

/* The workspace holds one layer's gates and their gradients. For the backward pass, every layer
 * keeps its gates, its cell and its output. */
cudnnStatus_t cudnnGetRNNTempSpaceSizes(UNUSED cudnnHandle_t handle, cudnnRNNDescriptor_t rnn,
                                        cudnnForwardMode_t mode, cudnnRNNDataDescriptor_t data,
                                        size_t *workspace, size_t *reserve)
{
    REQUIRE_PARAMETER(rnn && data);
    bool is_training = mode == CUDNN_FWD_MODE_TRAINING;
    size_t states = data->steps * rnn->directions * rnn->hidden * element_size(rnn->type);
    if (workspace)
        *workspace = states * rnn->gates * (is_training ? 2 : 1);
    if (reserve)
        *reserve = is_training ? states * rnn->layers * (rnn->gates + 2) : 0;
    return CUDNN_STATUS_SUCCESS;
}

/* The older interface, which gives the input's width and type with each call. */
#if CUDA_MAJOR == 12
cudnnStatus_t cudnnSetRNNDescriptor_v6(UNUSED cudnnHandle_t handle, cudnnRNNDescriptor_t rnn,
                                       int hidden, int layers, cudnnDropoutDescriptor_t dropout,
                                       cudnnRNNInputMode_t input_mode,
                                       cudnnDirectionMode_t direction, cudnnRNNMode_t cell,
                                       cudnnRNNAlgo_t algorithm, cudnnDataType_t type)
{
    return cudnnSetRNNDescriptor_v8(rnn, algorithm, cell, CUDNN_RNN_DOUBLE_BIAS, direction,
                                    input_mode, type, type, 0, 0, hidden, 0, layers, dropout, 0);
}

cudnnStatus_t cudnnSetRNNProjectionLayers(UNUSED cudnnHandle_t handle, cudnnRNNDescriptor_t rnn,
                                          int projection, UNUSED int reserved)
{
    REQUIRE_PARAMETER(rnn && projection > 0);
    rnn->output = projection;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetRNNMatrixMathType(cudnnRNNDescriptor_t rnn, UNUSED cudnnMathType_t math)
{
    REQUIRE_PARAMETER(rnn);
    return CUDNN_STATUS_SUCCESS;
}

static cudnnStatus_t learn_input(cudnnRNNDescriptor_t rnn, cudnnTensorDescriptor_t step)
{
    REQUIRE_PARAMETER(rnn && step);
    rnn->input = step->sizes[1];
    rnn->type = step->type;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnGetRNNParamsSize(cudnnHandle_t handle, cudnnRNNDescriptor_t rnn,
                                    cudnnTensorDescriptor_t step, size_t *size,
                                    UNUSED cudnnDataType_t type)
{
    TRY(learn_input(rnn, step));
    return cudnnGetRNNWeightSpaceSize(handle, rnn, size);
}

cudnnStatus_t cudnnGetRNNLinLayerMatrixParams(cudnnHandle_t handle, cudnnRNNDescriptor_t rnn,
                                              int layer, cudnnTensorDescriptor_t step,
                                              UNUSED cudnnFilterDescriptor_t all,
                                              const void *weights, int index,
                                              cudnnFilterDescriptor_t matrix, void **address)
{
    TRY(learn_input(rnn, step));
    return cudnnGetRNNWeightParams(handle, rnn, layer, 0, weights, index,
                                   (cudnnTensorDescriptor_t)matrix, address, NULL, NULL);
}

cudnnStatus_t cudnnGetRNNLinLayerBiasParams(cudnnHandle_t handle, cudnnRNNDescriptor_t rnn,
                                            int layer, cudnnTensorDescriptor_t step,
                                            UNUSED cudnnFilterDescriptor_t all, const void *weights,
                                            int index, cudnnFilterDescriptor_t bias, void **address)
{
    TRY(learn_input(rnn, step));
    return cudnnGetRNNWeightParams(handle, rnn, layer, 0, weights, index, NULL, NULL,
                                   (cudnnTensorDescriptor_t)bias, address);
}

static cudnnStatus_t training_sizes(cudnnRNNDescriptor_t rnn, int length,
                                    const cudnnTensorDescriptor_t *steps, size_t *workspace,
                                    size_t *reserve)
{
    REQUIRE_PARAMETER(steps && length > 0);
    TRY(learn_input(rnn, steps[0]));
    struct cudnnRNNDataStruct data = {(size_t)length * (size_t)steps[0]->sizes[0]};
    return cudnnGetRNNTempSpaceSizes(NULL, rnn, CUDNN_FWD_MODE_TRAINING, &data, workspace, reserve);
}

cudnnStatus_t cudnnGetRNNWorkspaceSize(UNUSED cudnnHandle_t handle, cudnnRNNDescriptor_t rnn,
                                       int length, const cudnnTensorDescriptor_t *steps,
                                       size_t *size)
{
    return training_sizes(rnn, length, steps, size, NULL);
}

cudnnStatus_t cudnnGetRNNTrainingReserveSize(UNUSED cudnnHandle_t handle, cudnnRNNDescriptor_t rnn,
                                             int length, const cudnnTensorDescriptor_t *steps,
                                             size_t *size)
{
    return training_sizes(rnn, length, steps, NULL, size);
}
#endif
