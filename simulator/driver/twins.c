#include "common/twins.h"

#include "driver/driver.h"

#define TWIN_RESULT CUresult
#define TWIN_WAIT cuStreamSynchronize

CUresult cuLaunchKernelEx_ptsz(const CUlaunchConfig *given, CUfunction function, void **arguments,
                               void **extra)
{
    REQUIRE_VALUE(given);
    CUlaunchConfig shape = *given;
    shape.hStream = own(shape.hStream);
    return cuLaunchKernelEx(&shape, function, arguments, extra);
}

// clang-format off
TWIN(cuMemPrefetchAsync, (CUdeviceptr a, size_t b, CUdevice c, CUstream d), (a, b, c, own(d)))
TWIN(cuMemPrefetchAsync_v2, (CUdeviceptr a, size_t b, CUmemLocation c, unsigned int d, CUstream e),
     (a, b, c, d, own(e)))
TWIN(cuMemAllocAsync, (CUdeviceptr *a, size_t b, CUstream c), (a, b, own(c)))
TWIN(cuMemAllocFromPoolAsync, (CUdeviceptr *a, size_t b, CUmemoryPool c, CUstream d),
     (a, b, c, own(d)))
TWIN(cuMemFreeAsync, (CUdeviceptr a, CUstream b), (a, own(b)))
BLOCKING_TWIN(cuMemcpy, (CUdeviceptr a, CUdeviceptr b, size_t c), cuMemcpyAsync, a, b, c)
TWIN(cuMemcpyAsync, (CUdeviceptr a, CUdeviceptr b, size_t c, CUstream d), (a, b, c, own(d)))
BLOCKING_TWIN(cuMemcpyHtoD_v2, (CUdeviceptr a, const void *b, size_t c), cuMemcpyHtoDAsync_v2, a, b,
     c)
TWIN(cuMemcpyHtoDAsync_v2, (CUdeviceptr a, const void *b, size_t c, CUstream d), (a, b, c, own(d)))
BLOCKING_TWIN(cuMemcpyDtoH_v2, (void *a, CUdeviceptr b, size_t c), cuMemcpyDtoHAsync_v2, a, b, c)
TWIN(cuMemcpyDtoHAsync_v2, (void *a, CUdeviceptr b, size_t c, CUstream d), (a, b, c, own(d)))
BLOCKING_TWIN(cuMemcpyDtoD_v2, (CUdeviceptr a, CUdeviceptr b, size_t c), cuMemcpyDtoDAsync_v2, a, b,
     c)
TWIN(cuMemcpyDtoDAsync_v2, (CUdeviceptr a, CUdeviceptr b, size_t c, CUstream d), (a, b, c, own(d)))
BLOCKING_TWIN(cuMemcpy2D_v2, (const CUDA_MEMCPY2D *a), cuMemcpy2DAsync_v2, a)
BLOCKING_TWIN(cuMemcpy2DUnaligned_v2, (const CUDA_MEMCPY2D *a), cuMemcpy2DAsync_v2, a)
TWIN(cuMemcpy2DAsync_v2, (const CUDA_MEMCPY2D *a, CUstream b), (a, own(b)))
BLOCKING_TWIN(cuMemsetD8_v2, (CUdeviceptr a, unsigned char b, size_t c), cuMemsetD8Async, a, b, c)
TWIN(cuMemsetD8Async, (CUdeviceptr a, unsigned char b, size_t c, CUstream d), (a, b, c, own(d)))
BLOCKING_TWIN(cuMemsetD32_v2, (CUdeviceptr a, unsigned int b, size_t c), cuMemsetD32Async, a, b, c)
TWIN(cuMemsetD32Async, (CUdeviceptr a, unsigned int b, size_t c, CUstream d), (a, b, c, own(d)))
TWIN(cuStreamGetFlags, (CUstream a, unsigned int *b), (own(a), b))
TWIN(cuStreamGetPriority, (CUstream a, int *b), (own(a), b))
TWIN(cuStreamGetId, (CUstream a, unsigned long long *b), (own(a), b))
TWIN(cuStreamGetCtx, (CUstream a, CUcontext *b), (own(a), b))
TWIN(cuStreamQuery, (CUstream a), (own(a)))
TWIN(cuStreamSynchronize, (CUstream a), (own(a)))
TWIN(cuStreamWaitEvent, (CUstream a, CUevent b, unsigned int c), (own(a), b, c))
TWIN(cuStreamAddCallback, (CUstream a, CUstreamCallback b, void *c, unsigned int d),
     (own(a), b, c, d))
TWIN(cuLaunchHostFunc, (CUstream a, CUhostFn b, void *c), (own(a), b, c))
TWIN(cuEventRecord, (CUevent a, CUstream b), (a, own(b)))
TWIN(cuEventRecordWithFlags, (CUevent a, CUstream b, unsigned int c), (a, own(b), c))
TWIN(cuStreamBeginCapture_v2, (CUstream a, CUstreamCaptureMode b), (own(a), b))
TWIN(cuStreamEndCapture, (CUstream a, CUgraph *b), (own(a), b))
TWIN(cuStreamIsCapturing, (CUstream a, CUstreamCaptureStatus *b), (own(a), b))
TWIN(cuStreamGetCaptureInfo, (CUstream a, CUstreamCaptureStatus *b, cuuint64_t *c), (own(a), b, c))
TWIN(cuStreamGetCaptureInfo_v2, (CUstream a, CUstreamCaptureStatus *b, cuuint64_t *c, CUgraph *d,
     const CUgraphNode **e, size_t *f), (own(a), b, c, d, e, f))
TWIN(cuStreamGetCaptureInfo_v3, (CUstream a, CUstreamCaptureStatus *b, cuuint64_t *c, CUgraph *d,
     const CUgraphNode **e, const CUgraphEdgeData **f, size_t *g), (own(a), b, c, d, e, f, g))
TWIN(cuGraphInstantiateWithParams, (CUgraphExec *a, CUgraph b, CUDA_GRAPH_INSTANTIATE_PARAMS *c),
     (a, b, c))
TWIN(cuGraphUpload, (CUgraphExec a, CUstream b), (a, own(b)))
TWIN(cuGraphLaunch, (CUgraphExec a, CUstream b), (a, own(b)))
TWIN(cuLaunchKernel, (CUfunction a, unsigned int b, unsigned int c, unsigned int d, unsigned int e,
     unsigned int f, unsigned int g, unsigned int h, CUstream i, void **j, void **k),
     (a, b, c, d, e, f, g, h, own(i), j, k))
TWIN(cuLaunchCooperativeKernel, (CUfunction a, unsigned int b, unsigned int c, unsigned int d,
     unsigned int e, unsigned int f, unsigned int g, unsigned int h, CUstream i, void **j),
     (a, b, c, d, e, f, g, h, own(i), j))
TWIN(cuMemcpy3DAsync_v2, (const CUDA_MEMCPY3D *a, CUstream b), (a, own(b)))
BLOCKING_TWIN(cuMemcpy3D_v2, (const CUDA_MEMCPY3D *a), cuMemcpy3DAsync_v2, a)
TWIN(cuMemcpyPeerAsync, (CUdeviceptr a, CUcontext b, CUdeviceptr c, CUcontext d, size_t e, CUstream
     f), (a, b, c, d, e, own(f)))
BLOCKING_TWIN(cuMemcpyPeer, (CUdeviceptr a, CUcontext b, CUdeviceptr c, CUcontext d, size_t e),
     cuMemcpyPeerAsync, a, b, c, d, e)
TWIN(cuMemsetD16Async, (CUdeviceptr a, unsigned short b, size_t c, CUstream d), (a, b, c, own(d)))
BLOCKING_TWIN(cuMemsetD16_v2, (CUdeviceptr a, unsigned short b, size_t c), cuMemsetD16Async, a, b,
     c)
TWIN(cuMemsetD2D16Async, (CUdeviceptr a, size_t b, unsigned short c, size_t d, size_t e, CUstream
     f), (a, b, c, d, e, own(f)))
BLOCKING_TWIN(cuMemsetD2D16_v2, (CUdeviceptr a, size_t b, unsigned short c, size_t d, size_t e),
     cuMemsetD2D16Async, a, b, c, d, e)
TWIN(cuMemsetD2D32Async, (CUdeviceptr a, size_t b, unsigned int c, size_t d, size_t e, CUstream f),
     (a, b, c, d, e, own(f)))
BLOCKING_TWIN(cuMemsetD2D32_v2, (CUdeviceptr a, size_t b, unsigned int c, size_t d, size_t e),
     cuMemsetD2D32Async, a, b, c, d, e)
TWIN(cuMemsetD2D8Async, (CUdeviceptr a, size_t b, unsigned char c, size_t d, size_t e, CUstream f),
     (a, b, c, d, e, own(f)))
BLOCKING_TWIN(cuMemsetD2D8_v2, (CUdeviceptr a, size_t b, unsigned char c, size_t d, size_t e),
     cuMemsetD2D8Async, a, b, c, d, e)
TWIN(cuStreamAttachMemAsync, (CUstream a, CUdeviceptr b, size_t c, unsigned int d), (own(a), b, c,
     d))
TWIN(cuStreamBeginCaptureToGraph, (CUstream a, CUgraph b, const CUgraphNode *c, const
     CUgraphEdgeData *d, size_t e, CUstreamCaptureMode f), (own(a), b, c, d, e, f))
TWIN(cuStreamGetAttribute, (CUstream a, CUstreamAttrID b, CUstreamAttrValue *c), (own(a), b, c))
TWIN(cuStreamGetCtx_v2, (CUstream a, CUcontext *b, CUgreenCtx *c), (own(a), b, c))
TWIN(cuStreamGetDevice, (CUstream a, CUdevice *b), (own(a), b))
TWIN(cuStreamSetAttribute, (CUstream a, CUstreamAttrID b, const CUstreamAttrValue *c), (own(a), b,
     c))
TWIN(cuStreamUpdateCaptureDependencies_v2, (CUstream a, CUgraphNode *b, const CUgraphEdgeData *c,
     size_t d, unsigned int e), (own(a), b, c, d, e))
// clang-format on
