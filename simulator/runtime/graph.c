#include "runtime/runtime.h"

cudaError_t cudaThreadExchangeStreamCaptureMode(enum cudaStreamCaptureMode *mode)
{
    return WITHOUT_CONTEXT(driver.cuThreadExchangeStreamCaptureMode((CUstreamCaptureMode *)mode));
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode)
{
    return IN_CONTEXT(driver.cuStreamBeginCapture(stream, (CUstreamCaptureMode)mode));
}

cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t stream, cudaGraph_t graph,
                                          const cudaGraphNode_t *dependencies,
                                          const cudaGraphEdgeData *edges, size_t count,
                                          enum cudaStreamCaptureMode mode)
{
    return IN_CONTEXT(driver.cuStreamBeginCaptureToGraph(stream, graph, dependencies,
                                                         (const CUgraphEdgeData *)edges, count,
                                                         (CUstreamCaptureMode)mode));
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph)
{
    return IN_CONTEXT(driver.cuStreamEndCapture(stream, graph));
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus *status)
{
    return IN_CONTEXT(driver.cuStreamIsCapturing(stream, (CUstreamCaptureStatus *)status));
}

#if CUDA_MAJOR == 12
cudaError_t cudaStreamGetCaptureInfo_v2(cudaStream_t stream, enum cudaStreamCaptureStatus *status,
                                        unsigned long long *id, cudaGraph_t *graph,
                                        const cudaGraphNode_t **dependencies, size_t *count)
{
    return IN_CONTEXT(driver.cuStreamGetCaptureInfo(stream, (CUstreamCaptureStatus *)status,
                                                    (cuuint64_t *)id, graph, dependencies, NULL,
                                                    count));
}

#else
cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, enum cudaStreamCaptureStatus *status,
                                     unsigned long long *id, cudaGraph_t *graph,
                                     const cudaGraphNode_t **dependencies,
                                     const cudaGraphEdgeData **edges, size_t *count)
{
    return IN_CONTEXT(driver.cuStreamGetCaptureInfo(stream, (CUstreamCaptureStatus *)status,
                                                    (cuuint64_t *)id, graph, dependencies,
                                                    (const CUgraphEdgeData **)edges, count));
}

#endif

cudaError_t cudaGraphCreate(cudaGraph_t *graph, unsigned int flags)
{
    return IN_CONTEXT(driver.cuGraphCreate(graph, flags));
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph)
{
    return WITHOUT_CONTEXT(driver.cuGraphDestroy(graph));
}

cudaError_t cudaGraphClone(cudaGraph_t *clone, cudaGraph_t graph)
{
    return WITHOUT_CONTEXT(driver.cuGraphClone(clone, graph));
}

cudaError_t cudaGraphDebugDotPrint(cudaGraph_t graph, const char *path, unsigned int flags)
{
    return WITHOUT_CONTEXT(driver.cuGraphDebugDotPrint(graph, path, flags));
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count)
{
    return WITHOUT_CONTEXT(driver.cuGraphGetNodes(graph, nodes, count));
}

cudaError_t cudaGraphAddMemAllocNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                     const cudaGraphNode_t *dependencies, size_t count,
                                     struct cudaMemAllocNodeParams *parameters)
{
    return IN_CONTEXT(driver.cuGraphAddMemAllocNode(node, graph, dependencies, count,
                                                    (CUDA_MEM_ALLOC_NODE_PARAMS *)parameters));
}

cudaError_t cudaGraphAddMemFreeNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                    const cudaGraphNode_t *dependencies, size_t count,
                                    void *pointer)
{
    return IN_CONTEXT(
        driver.cuGraphAddMemFreeNode(node, graph, dependencies, count, (CUdeviceptr)pointer));
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *executable, cudaGraph_t graph,
                                          unsigned long long flags)
{
    return IN_CONTEXT(driver.cuGraphInstantiateWithFlags(executable, graph, flags));
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *executable, cudaGraph_t graph,
                                 unsigned long long flags)
{
    return cudaGraphInstantiateWithFlags(executable, graph, flags);
}

cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t *executable, cudaGraph_t graph,
                                           cudaGraphInstantiateParams *parameters)
{
    return IN_CONTEXT(driver.cuGraphInstantiateWithParams(
        executable, graph, (CUDA_GRAPH_INSTANTIATE_PARAMS *)parameters));
}

cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t stream)
{
    return IN_CONTEXT(driver.cuGraphUpload(executable, stream));
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream)
{
    return IN_CONTEXT(driver.cuGraphLaunch(executable, stream));
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph,
                                cudaGraphExecUpdateResultInfo *outcome)
{
    return WITHOUT_CONTEXT(
        driver.cuGraphExecUpdate(executable, graph, (CUgraphExecUpdateResultInfo *)outcome));
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable)
{
    return WITHOUT_CONTEXT(driver.cuGraphExecDestroy(executable));
}

cudaError_t cudaDeviceGetGraphMemAttribute(int device, enum cudaGraphMemAttributeType attribute,
                                           void *value)
{
    return WITHOUT_CONTEXT(
        driver.cuDeviceGetGraphMemAttribute(device, (CUgraphMem_attribute)attribute, value));
}

cudaError_t cudaDeviceSetGraphMemAttribute(int device, enum cudaGraphMemAttributeType attribute,
                                           void *value)
{
    return WITHOUT_CONTEXT(
        driver.cuDeviceSetGraphMemAttribute(device, (CUgraphMem_attribute)attribute, value));
}

cudaError_t cudaDeviceGraphMemTrim(int device)
{
    return WITHOUT_CONTEXT(driver.cuDeviceGraphMemTrim(device));
}

cudaError_t cudaUserObjectCreate(cudaUserObject_t *object, void *data, cudaHostFn_t destroy,
                                 unsigned int references, unsigned int flags)
{
    return WITHOUT_CONTEXT(driver.cuUserObjectCreate(object, data, destroy, references, flags));
}

cudaError_t cudaUserObjectRetain(cudaUserObject_t object, unsigned int references)
{
    return WITHOUT_CONTEXT(driver.cuUserObjectRetain(object, references));
}

cudaError_t cudaUserObjectRelease(cudaUserObject_t object, unsigned int references)
{
    return WITHOUT_CONTEXT(driver.cuUserObjectRelease(object, references));
}

cudaError_t cudaGraphRetainUserObject(cudaGraph_t graph, cudaUserObject_t object,
                                      unsigned int references, unsigned int flags)
{
    return WITHOUT_CONTEXT(driver.cuGraphRetainUserObject(graph, object, references, flags));
}
