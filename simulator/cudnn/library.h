/* cuDNN's workspaces depend on the algorithms that the real library picks, which are not published.
 * Every size here but that of an RNN's weights is an estimate. */
#ifndef SIMULATOR_CUDNN_LIBRARY_H
#define SIMULATOR_CUDNN_LIBRARY_H

#include "abi/cudnn.h"
#include "client/client.h"

enum { MOST_DIMENSIONS = 8 };

/* Tensor and filter descriptors are both this. */
struct cudnnTensorStruct {
    cudnnDataType_t type;
    cudnnTensorFormat_t format;
    int rank;
    int sizes[MOST_DIMENSIONS];
    int strides[MOST_DIMENSIONS];
};

#define REQUIRE_PARAMETER(condition) REQUIRE(condition, CUDNN_STATUS_BAD_PARAM)

#define DESCRIPTOR(name, contents)                                                     \
    cudnnStatus_t cudnnCreate##name##Descriptor(cudnn##name##Descriptor_t *descriptor) \
    {                                                                                  \
        REQUIRE_PARAMETER(descriptor);                                                 \
        *descriptor = zeroed(sizeof(contents));                                        \
        return CUDNN_STATUS_SUCCESS;                                                   \
    }                                                                                  \
    cudnnStatus_t cudnnDestroy##name##Descriptor(cudnn##name##Descriptor_t descriptor) \
    {                                                                                  \
        free(descriptor);                                                              \
        return CUDNN_STATUS_SUCCESS;                                                   \
    }

const struct gpu_profile *card_profile(void);
size_t element_size(cudnnDataType_t type);
cudnnStatus_t answer_size(size_t *answer, size_t size);
cudnnStatus_t run_kernel(cudnnHandle_t handle);

#endif
