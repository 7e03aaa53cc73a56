#ifndef VRAMTRACE_CUDA_GRAPHS_H
#define VRAMTRACE_CUDA_GRAPHS_H

#include "cuda/driver.h"

/* Remembers the stack that added an allocation node, for when the graph is launched. */
CUresult graph_node_added(CUresult result, const CUdeviceptr *address);

#endif
