#ifndef SIMULATOR_RUNTIME_COPY_H
#define SIMULATOR_RUNTIME_COPY_H

#include "runtime/runtime.h"

CUDA_MEMCPY2D describe_rows(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                            size_t width, size_t height, enum cudaMemcpyKind kind);

#endif
