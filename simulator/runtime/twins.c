#include "common/twins.h"

#include "runtime/compiler.h"
#include "runtime/runtime.h"

#define TWIN_RESULT cudaError_t
#define TWIN_WAIT cudaStreamSynchronize

__typeof__(cudaLaunchKernelExC) cudaLaunchKernelExC_ptsz;
cudaError_t cudaLaunchKernelExC_ptsz(const cudaLaunchConfig_t *given, const void *function,
                                     void **arguments)
{
    REQUIRE_VALUE(given);
    cudaLaunchConfig_t shape = *given;
    shape.stream = own(shape.stream);
    return cudaLaunchKernelExC(&shape, function, arguments);
}

#define PER_THREAD(flags) ((flags) ? (flags) : CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM)

// clang-format off
TWIN(cudaGetDriverEntryPointByVersion, (const char *a, void **b, unsigned int c,
     unsigned long long d, enum cudaDriverEntryPointQueryResult *e), (a, b, c, PER_THREAD(d), e))
TWIN(cudaGraphInstantiateWithParams, (cudaGraphExec_t *a, cudaGraph_t b,
     cudaGraphInstantiateParams *c), (a, b, c))
TWIN(cudaMallocAsync, (void **a, size_t b, cudaStream_t c), (a, b, own(c)))
TWIN(cudaMallocFromPoolAsync, (void **a, size_t b, cudaMemPool_t c, cudaStream_t d),
     (a, b, c, own(d)))
TWIN(cudaFreeAsync, (void *a, cudaStream_t b), (a, own(b)))
BLOCKING_TWIN(cudaMemcpy, (void *a, const void *b, size_t c, enum cudaMemcpyKind d),
     cudaMemcpyAsync, a, b, c, d)
TWIN(cudaMemcpyAsync, (void *a, const void *b, size_t c, enum cudaMemcpyKind d, cudaStream_t e),
     (a, b, c, d, own(e)))
BLOCKING_TWIN(cudaMemcpy2D, (void *a, size_t b, const void *c, size_t d, size_t e, size_t f,
     enum cudaMemcpyKind g), cudaMemcpy2DAsync, a, b, c, d, e, f, g)
TWIN(cudaMemcpy2DAsync, (void *a, size_t b, const void *c, size_t d, size_t e, size_t f,
     enum cudaMemcpyKind g, cudaStream_t h), (a, b, c, d, e, f, g, own(h)))
BLOCKING_TWIN(cudaMemset, (void *a, int b, size_t c), cudaMemsetAsync, a, b, c)
TWIN(cudaMemsetAsync, (void *a, int b, size_t c, cudaStream_t d), (a, b, c, own(d)))
TWIN(cudaStreamGetFlags, (cudaStream_t a, unsigned int *b), (own(a), b))
TWIN(cudaStreamGetPriority, (cudaStream_t a, int *b), (own(a), b))
TWIN(cudaStreamGetId, (cudaStream_t a, unsigned long long *b), (own(a), b))
TWIN(cudaStreamQuery, (cudaStream_t a), (own(a)))
TWIN(cudaStreamSynchronize, (cudaStream_t a), (own(a)))
TWIN(cudaStreamWaitEvent, (cudaStream_t a, cudaEvent_t b, unsigned int c), (own(a), b, c))
TWIN(cudaStreamAddCallback, (cudaStream_t a, cudaStreamCallback_t b, void *c, unsigned int d),
     (own(a), b, c, d))
TWIN(cudaLaunchHostFunc, (cudaStream_t a, cudaHostFn_t b, void *c), (own(a), b, c))
TWIN(cudaEventRecord, (cudaEvent_t a, cudaStream_t b), (a, own(b)))
TWIN(cudaEventRecordWithFlags, (cudaEvent_t a, cudaStream_t b, unsigned int c), (a, own(b), c))
TWIN(cudaStreamBeginCapture, (cudaStream_t a, enum cudaStreamCaptureMode b), (own(a), b))
TWIN(cudaStreamEndCapture, (cudaStream_t a, cudaGraph_t *b), (own(a), b))
TWIN(cudaStreamIsCapturing, (cudaStream_t a, enum cudaStreamCaptureStatus *b), (own(a), b))
TWIN(cudaGraphUpload, (cudaGraphExec_t a, cudaStream_t b), (a, own(b)))
TWIN(cudaGraphLaunch, (cudaGraphExec_t a, cudaStream_t b), (a, own(b)))
TWIN(cudaLaunchKernel, (const void *a, dim3 b, dim3 c, void **d, size_t e, cudaStream_t f),
     (a, b, c, d, e, own(f)))
TWIN(cudaLaunchCooperativeKernel, (const void *a, dim3 b, dim3 c, void **d, size_t e,
     cudaStream_t f), (a, b, c, d, e, own(f)))
TWIN(__cudaLaunchKernel, (cudaKernel_t a, dim3 b, dim3 c, void **d, size_t e, cudaStream_t f),
     (a, b, c, d, e, own(f)))
TWIN(cudaMemcpy2DFromArrayAsync, (void *a, size_t b, cudaArray_const_t c, size_t d, size_t e, size_t
     f, size_t g, enum cudaMemcpyKind h, cudaStream_t i), (a, b, c, d, e, f, g, h, own(i)))
BLOCKING_TWIN(cudaMemcpy2DFromArray, (void *a, size_t b, cudaArray_const_t c, size_t d, size_t e,
     size_t f, size_t g, enum cudaMemcpyKind h), cudaMemcpy2DFromArrayAsync, a, b, c, d, e, f, g, h)
TWIN(cudaMemcpy2DToArrayAsync, (cudaArray_t a, size_t b, size_t c, const void *d, size_t e, size_t
     f, size_t g, enum cudaMemcpyKind h, cudaStream_t i), (a, b, c, d, e, f, g, h, own(i)))
BLOCKING_TWIN(cudaMemcpy2DToArray, (cudaArray_t a, size_t b, size_t c, const void *d, size_t e,
     size_t f, size_t g, enum cudaMemcpyKind h), cudaMemcpy2DToArrayAsync, a, b, c, d, e, f, g, h)
TWIN(cudaMemcpy3DAsync, (const struct cudaMemcpy3DParms *a, cudaStream_t b), (a, own(b)))
BLOCKING_TWIN(cudaMemcpy3D, (const struct cudaMemcpy3DParms *a), cudaMemcpy3DAsync, a)
TWIN(cudaMemcpyFromSymbolAsync, (void *a, const void *b, size_t c, size_t d, enum cudaMemcpyKind e,
     cudaStream_t f), (a, b, c, d, e, own(f)))
BLOCKING_TWIN(cudaMemcpyFromSymbol, (void *a, const void *b, size_t c, size_t d, enum cudaMemcpyKind
     e), cudaMemcpyFromSymbolAsync, a, b, c, d, e)
TWIN(cudaMemcpyToSymbolAsync, (const void *a, const void *b, size_t c, size_t d, enum cudaMemcpyKind
     e, cudaStream_t f), (a, b, c, d, e, own(f)))
BLOCKING_TWIN(cudaMemcpyToSymbol, (const void *a, const void *b, size_t c, size_t d, enum
     cudaMemcpyKind e), cudaMemcpyToSymbolAsync, a, b, c, d, e)
TWIN(cudaMemset2DAsync, (void *a, size_t b, int c, size_t d, size_t e, cudaStream_t f), (a, b, c, d,
     e, own(f)))
BLOCKING_TWIN(cudaMemset2D, (void *a, size_t b, int c, size_t d, size_t e), cudaMemset2DAsync, a, b,
     c, d, e)
TWIN(cudaMemset3DAsync, (struct cudaPitchedPtr a, int b, struct cudaExtent c, cudaStream_t d), (a,
     b, c, own(d)))
BLOCKING_TWIN(cudaMemset3D, (struct cudaPitchedPtr a, int b, struct cudaExtent c),
     cudaMemset3DAsync, a, b, c)
TWIN(cudaStreamAttachMemAsync, (cudaStream_t a, void *b, size_t c, unsigned int d), (own(a), b, c,
     d))
TWIN(cudaStreamBeginCaptureToGraph, (cudaStream_t a, cudaGraph_t b, const cudaGraphNode_t *c, const
     cudaGraphEdgeData *d, size_t e, enum cudaStreamCaptureMode f), (own(a), b, c, d, e, f))
TWIN(cudaStreamGetAttribute, (cudaStream_t a, cudaLaunchAttributeID b, cudaLaunchAttributeValue *c),
     (own(a), b, c))
TWIN(cudaStreamGetDevice, (cudaStream_t a, int *b), (own(a), b))
TWIN(cudaStreamSetAttribute, (cudaStream_t a, cudaLaunchAttributeID b, const
     cudaLaunchAttributeValue *c), (own(a), b, c))
#if CUDA_MAJOR == 12
TWIN(cudaMemPrefetchAsync, (const void *a, size_t b, int c, cudaStream_t d), (a, b, c, own(d)))
TWIN(cudaStreamGetCaptureInfo_v2, (cudaStream_t a, enum cudaStreamCaptureStatus *b, unsigned long
     long *c, cudaGraph_t *d, const cudaGraphNode_t **e, size_t *f), (own(a), b, c, d, e, f))
TWIN(cudaStreamUpdateCaptureDependencies, (cudaStream_t a, cudaGraphNode_t *b, size_t c, unsigned
     int d), (own(a), b, c, d))
TWIN(cudaGetDriverEntryPoint, (const char *a, void **b, unsigned long long c,
     enum cudaDriverEntryPointQueryResult *d), (a, b, PER_THREAD(c), d))
#else
TWIN(cudaMemPrefetchAsync, (const void *a, size_t b, struct cudaMemLocation c, unsigned int d,
     cudaStream_t e), (a, b, c, d, own(e)))
TWIN(cudaMemcpyBatchAsync, (void *const *a, const void *const *b, const size_t *c, size_t d, struct
     cudaMemcpyAttributes *e, size_t *f, size_t g, cudaStream_t h), (a, b, c, d, e, f, g, own(h)))
TWIN(cudaStreamGetCaptureInfo, (cudaStream_t a, enum cudaStreamCaptureStatus *b, unsigned long long
     *c, cudaGraph_t *d, const cudaGraphNode_t **e, const cudaGraphEdgeData **f, size_t *g),
     (own(a), b, c, d, e, f, g))
TWIN(cudaStreamUpdateCaptureDependencies, (cudaStream_t a, cudaGraphNode_t *b, const
     cudaGraphEdgeData *c, size_t d, unsigned int e), (own(a), b, c, d, e))
#endif
// clang-format on
