/* The graph API. A caller may destroy a descriptor once it has been used in another, so none keeps
 * pointers: each passes on the one thing that matters here, the workspace.
 *
 * Every graph is offered two engines. Only the preferred one needs a workspace, and frameworks fall
 * back on the other when memory is short. */
#include <stdlib.h>

#include "cudnn/convolution.h"

enum { PREFERRED_ENGINE, FRUGAL_ENGINE, OFFERED_ENGINES };

/* cuDNN's frontend asks for some engines by number, as for wide attention heads on Blackwell. Any
 * such is like the preferred one. */
enum { ENGINE_COUNT = 64 };

struct descriptor {
    size_t workspace;
    int64_t engine;
    struct operand tensor;
    struct convolution convolution;
};

cudnnStatus_t cudnnBackendCreateDescriptor(UNUSED cudnnBackendDescriptorType_t type,
                                           cudnnBackendDescriptor_t *descriptor)
{
    REQUIRE_PARAMETER(descriptor);
    *descriptor = zeroed(sizeof(struct descriptor));
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendDestroyDescriptor(cudnnBackendDescriptor_t descriptor)
{
    free(descriptor);
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendFinalize(cudnnBackendDescriptor_t opaque)
{
    struct descriptor *descriptor = opaque;
    REQUIRE_PARAMETER(descriptor);
    if (descriptor->convolution.filter.count)
        descriptor->workspace = convolution_workspace(&descriptor->convolution);
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle, cudnnBackendDescriptor_t plan,
                                  cudnnBackendDescriptor_t arguments)
{
    REQUIRE_PARAMETER(plan && arguments);
    return run_kernel(handle);
}

static void inherit(struct descriptor *descriptor, struct descriptor *const *parts, int64_t count)
{
    for (int64_t index = 0; index < count && parts[index]; index++) {
        descriptor->workspace = larger(descriptor->workspace, parts[index]->workspace);
        descriptor->engine |= parts[index]->engine;
        descriptor->convolution.stride |= parts[index]->convolution.stride;
    }
}

static void set_dimensions(struct operand *tensor, const int64_t *sizes, int64_t count)
{
    tensor->count = (size_t)sizes[0];
    tensor->channels = count > 1 ? (size_t)sizes[1] : 1;
    tensor->area = 1;
    for (int64_t index = 2; index < count; index++)
        tensor->area = saturating_product(tensor->area, (size_t)sizes[index]);
}

/* NULL if the attribute is no tensor of a convolution. */
static struct operand *operand_named(struct convolution *convolution,
                                     cudnnBackendAttributeName_t name)
{
    switch (name) {
    case CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X:
    case CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX:
    case CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X:
        return &convolution->input;
    case CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W:
    case CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W:
    case CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW:
        return &convolution->filter;
    case CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y:
    case CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY:
    case CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY:
        return &convolution->output;
    default:
        return NULL;
    }
}

cudnnStatus_t cudnnBackendSetAttribute(cudnnBackendDescriptor_t opaque,
                                       cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type, int64_t count,
                                       const void *values)
{
    struct descriptor *descriptor = opaque;
    const int64_t *numbers = values;
    REQUIRE_PARAMETER(descriptor && count >= 0 && (values || count == 0));
    if (count == 0)
        return CUDNN_STATUS_SUCCESS;
    struct operand *operand = operand_named(&descriptor->convolution, name);
    if (operand) {
        const struct descriptor *given = *(struct descriptor *const *)values;
        REQUIRE_PARAMETER(given);
        *operand = given->tensor;
        descriptor->convolution.is_forward |= name == CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y;
        return CUDNN_STATUS_SUCCESS;
    }
    switch (name) {
    case CUDNN_ATTR_TENSOR_DATA_TYPE:
        descriptor->tensor.type = *(const cudnnDataType_t *)values;
        break;
    case CUDNN_ATTR_TENSOR_DIMENSIONS:
        set_dimensions(&descriptor->tensor, numbers, count);
        break;
    case CUDNN_ATTR_TENSOR_STRIDES:
        descriptor->tensor.is_channels_last = count > 1 && numbers[1] == 1;
        break;
    case CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES:
        descriptor->convolution.stride = numbers[count - 1];
        break;
    case CUDNN_ATTR_ENGINE_GLOBAL_INDEX:
        REQUIRE_PARAMETER(*numbers >= 0 && *numbers < ENGINE_COUNT);
        descriptor->engine = *numbers;
        break;
    default:
        if (type == CUDNN_TYPE_BACKEND_DESCRIPTOR)
            inherit(descriptor, values, count);
    }
    return CUDNN_STATUS_SUCCESS;
}

/* The caller may ask for the count alone, and has created the descriptors that it wants filled. */
struct answer {
    int64_t room;
    int64_t *count;
    void *values;
};

static cudnnStatus_t answer_count(struct answer answer, int64_t available)
{
    if (answer.count)
        *answer.count = answer.room > 0 && answer.room < available ? answer.room : available;
    return CUDNN_STATUS_SUCCESS;
}

static cudnnStatus_t answer_number(struct answer answer, int64_t number)
{
    if (answer.room > 0)
        *(int64_t *)answer.values = number;
    return answer_count(answer, 1);
}

static cudnnStatus_t answer_copies(struct answer answer, const struct descriptor *original,
                                   int64_t available)
{
    struct descriptor **copies = answer.values;
    for (int64_t index = 0; index < available && index < answer.room; index++) {
        REQUIRE_PARAMETER(copies[index]);
        *copies[index] = *original;
        copies[index]->engine += index;
    }
    return answer_count(answer, available);
}

cudnnStatus_t cudnnBackendGetAttribute(cudnnBackendDescriptor_t opaque,
                                       cudnnBackendAttributeName_t name,
                                       UNUSED cudnnBackendAttributeType_t type, int64_t room,
                                       int64_t *count, void *values)
{
    const struct descriptor *descriptor = opaque;
    struct answer answer = {values ? room : 0, count, values};
    REQUIRE_PARAMETER(descriptor);
    switch (name) {
    case CUDNN_ATTR_ENGINEHEUR_RESULTS:
        return answer_copies(answer, descriptor, OFFERED_ENGINES);
    case CUDNN_ATTR_ENGINECFG_ENGINE:
    case CUDNN_ATTR_ENGINE_OPERATION_GRAPH:
    case CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG:
        return answer_copies(answer, descriptor, 1);
    case CUDNN_ATTR_OPERATIONGRAPH_ENGINE_GLOBAL_COUNT:
        return answer_number(answer, ENGINE_COUNT);
    case CUDNN_ATTR_ENGINE_GLOBAL_INDEX:
        return answer_number(answer, descriptor->engine);
#if CUDA_MAJOR != 12
    case CUDNN_ATTR_ENGINECFG_SHARED_MEMORY_USED:
        if (answer.room > 0)
            *(int32_t *)values = 0;
        return answer_count(answer, 1);
    case CUDNN_ATTR_ENGINECFG_WORKSPACE_SIZE:
#endif
    case CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE:
        return answer_number(
            answer, descriptor->engine == FRUGAL_ENGINE ? 0 : (int64_t)descriptor->workspace);
    case CUDNN_ATTR_ENGINECFG_KNOB_CHOICES:
    case CUDNN_ATTR_ENGINE_KNOB_INFO:
    case CUDNN_ATTR_ENGINE_NUMERICAL_NOTE:
    case CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE:
        return answer_count(answer, 0);
    default:
        complain("the simulated GPU does not implement attribute %d of cudnnBackendGetAttribute",
                 name);
        return CUDNN_STATUS_NOT_SUPPORTED;
    }
}
