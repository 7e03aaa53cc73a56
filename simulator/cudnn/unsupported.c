/* Fallbacks for every export. They stand apart from the prototypes, which they do not match. */
#include "common/common.h"

enum { CUDNN_STATUS_NOT_SUPPORTED = CUDA_MAJOR == 12 ? 9 : 3000 };

#define CALL(name) DEFINE_UNSUPPORTED(name, CUDNN_STATUS_NOT_SUPPORTED)
#include "cudnn/calls.def"
