/* Graphs that are built and updated node by node. */
#include "runtime/symbols.h"

#define NEW_NODE \
    cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *dependencies, size_t count
#define PLACE node, graph, dependencies, count

cudaError_t cudaGraphAddEmptyNode(NEW_NODE)
{
    return WITHOUT_CONTEXT(driver.cuGraphAddEmptyNode(PLACE));
}

static const CUDA_KERNEL_NODE_PARAMS *describe_kernel(CUDA_KERNEL_NODE_PARAMS *described,
                                                      const struct cudaKernelNodeParams *given)
{
    if (!given)
        return NULL;
    *described = (CUDA_KERNEL_NODE_PARAMS){
        .func = kernel_at(given->func),
        .gridDimX = given->gridDim.x,
        .gridDimY = given->gridDim.y,
        .gridDimZ = given->gridDim.z,
        .blockDimX = given->blockDim.x,
        .blockDimY = given->blockDim.y,
        .blockDimZ = given->blockDim.z,
        .sharedMemBytes = given->sharedMemBytes,
    };
    return described;
}

#define KERNEL(given) describe_kernel(&(CUDA_KERNEL_NODE_PARAMS){0}, given)

cudaError_t cudaGraphAddKernelNode(NEW_NODE, const struct cudaKernelNodeParams *launch)
{
    return IN_CONTEXT(driver.cuGraphAddKernelNode(PLACE, KERNEL(launch)));
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node,
                                         const struct cudaKernelNodeParams *launch)
{
    return IN_CONTEXT(driver.cuGraphKernelNodeSetParams(node, KERNEL(launch)));
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const struct cudaKernelNodeParams *launch)
{
    return IN_CONTEXT(driver.cuGraphExecKernelNodeSetParams(executable, node, KERNEL(launch)));
}

/* The driver keeps nothing of a copy or a fill, so an empty one stands for each. */
static const CUDA_MEMCPY3D any_copy;
static const CUDA_MEMSET_NODE_PARAMS any_fill;

#define WORK_NODE(kind, suffix, work, ...)                                                    \
    cudaError_t cudaGraphAdd##kind##Node##suffix(NEW_NODE, __VA_ARGS__)                       \
    {                                                                                         \
        return IN_CONTEXT(driver.cuGraphAdd##kind##Node(PLACE, &(work), NULL));               \
    }                                                                                         \
    cudaError_t cudaGraph##kind##NodeSetParams##suffix(cudaGraphNode_t node, __VA_ARGS__)     \
    {                                                                                         \
        return IN_CONTEXT(driver.cuGraph##kind##NodeSetParams(node, &(work)));                \
    }                                                                                         \
    cudaError_t cudaGraphExec##kind##NodeSetParams##suffix(cudaGraphExec_t executable,        \
                                                           cudaGraphNode_t node, __VA_ARGS__) \
    {                                                                                         \
        return IN_CONTEXT(                                                                    \
            driver.cuGraphExec##kind##NodeSetParams(executable, node, &(work), NULL));        \
    }

WORK_NODE(Memcpy, , any_copy, UNUSED const struct cudaMemcpy3DParms *copy)
WORK_NODE(Memcpy, 1D, any_copy, UNUSED void *to, UNUSED const void *from, UNUSED size_t size,
          UNUSED enum cudaMemcpyKind direction)
WORK_NODE(Memset, , any_fill, UNUSED const struct cudaMemsetParams *fill)

cudaError_t cudaGraphAddHostNode(NEW_NODE, const struct cudaHostNodeParams *call)
{
    return WITHOUT_CONTEXT(driver.cuGraphAddHostNode(PLACE, (const CUDA_HOST_NODE_PARAMS *)call));
}

cudaError_t cudaGraphAddChildGraphNode(NEW_NODE, cudaGraph_t child)
{
    return WITHOUT_CONTEXT(driver.cuGraphAddChildGraphNode(PLACE, child));
}

cudaError_t cudaGraphAddEventRecordNode(NEW_NODE, cudaEvent_t event)
{
    return WITHOUT_CONTEXT(driver.cuGraphAddEventRecordNode(PLACE, event));
}

cudaError_t cudaGraphAddEventWaitNode(NEW_NODE, cudaEvent_t event)
{
    return WITHOUT_CONTEXT(driver.cuGraphAddEventWaitNode(PLACE, event));
}

/* CUDA 13 gave several calls an argument for the edges' data. */
#if CUDA_MAJOR == 12
#define AND_EDGES(type)
#else
#define AND_EDGES(type) , UNUSED type *edges
#endif

/* Of every type of node but a kernel's, the driver reads only what is laid out alike. */
cudaError_t cudaGraphAddNode(cudaGraphNode_t *node, cudaGraph_t graph,
                             const cudaGraphNode_t *dependencies AND_EDGES(const cudaGraphEdgeData),
                             size_t count, struct cudaGraphNodeParams *parameters)
{
    return IN_CONTEXT(driver.cuGraphAddNode(node, graph, dependencies, NULL, count,
                                            (CUgraphNodeParams *)parameters));
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t *from,
                                     const cudaGraphNode_t *to AND_EDGES(const cudaGraphEdgeData),
                                     size_t count)
{
    return WITHOUT_CONTEXT(driver.cuGraphAddDependencies(graph, from, to, NULL, count));
}

cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t *from,
                              cudaGraphNode_t *to AND_EDGES(cudaGraphEdgeData), size_t *count)
{
#if CUDA_MAJOR == 12
    cudaGraphEdgeData *edges = NULL;
#endif
    return WITHOUT_CONTEXT(
        driver.cuGraphGetEdges(graph, from, to, (CUgraphEdgeData *)edges, count));
}

cudaError_t cudaStreamUpdateCaptureDependencies(
    cudaStream_t stream, cudaGraphNode_t *dependencies AND_EDGES(const cudaGraphEdgeData),
    size_t count, unsigned int flags)
{
    return IN_CONTEXT(
        driver.cuStreamUpdateCaptureDependencies(stream, dependencies, NULL, count, flags));
}

cudaError_t cudaGraphExecNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                       struct cudaGraphNodeParams *parameters)
{
    return WITHOUT_CONTEXT(
        driver.cuGraphExecNodeSetParams(executable, node, (CUgraphNodeParams *)parameters));
}

cudaError_t cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                                 cudaGraph_t child)
{
    return WITHOUT_CONTEXT(driver.cuGraphExecChildGraphNodeSetParams(executable, node, child));
}

cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t node, cudaGraph_t *child)
{
    return WITHOUT_CONTEXT(driver.cuGraphChildGraphNodeGetGraph(node, child));
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node,
                                    unsigned int is_enabled)
{
    return WITHOUT_CONTEXT(driver.cuGraphNodeSetEnabled(executable, node, is_enabled));
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, enum cudaGraphNodeType *type)
{
    return WITHOUT_CONTEXT(driver.cuGraphNodeGetType(node, (CUgraphNodeType *)type));
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count)
{
    return WITHOUT_CONTEXT(driver.cuGraphGetRootNodes(graph, nodes, count));
}

cudaError_t cudaGraphMemAllocNodeGetParams(cudaGraphNode_t node,
                                           struct cudaMemAllocNodeParams *parameters)
{
    return WITHOUT_CONTEXT(
        driver.cuGraphMemAllocNodeGetParams(node, (CUDA_MEM_ALLOC_NODE_PARAMS *)parameters));
}

cudaError_t cudaGraphMemFreeNodeGetParams(cudaGraphNode_t node, void *pointer)
{
    return WITHOUT_CONTEXT(driver.cuGraphMemFreeNodeGetParams(node, pointer));
}

cudaError_t cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle *handle, cudaGraph_t graph,
                                             unsigned int value, unsigned int flags)
{
    return IN_CONTEXT(driver.cuGraphConditionalHandleCreate((CUgraphConditionalHandle *)handle,
                                                            graph, NULL, value, flags));
}
