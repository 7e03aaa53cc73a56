/* The workspace of the engine that cuDNN prefers for a convolution. */
#ifndef SIMULATOR_CUDNN_CONVOLUTION_H
#define SIMULATOR_CUDNN_CONVOLUTION_H

#include "cudnn/library.h"

/* A filter's `count` is its output channels, and its `channels` those of one group. */
struct operand {
    cudnnDataType_t type;
    size_t count, channels, area;
    bool is_channels_last;
};

/* A backward pass has gradients in some of these places. */
struct convolution {
    struct operand input, filter, output;
    int64_t stride; /* Of the last dimension. */
    bool is_forward;
};

size_t convolution_workspace(const struct convolution *convolution);

#endif
