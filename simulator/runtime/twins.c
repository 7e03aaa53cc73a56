#include "common/twins.h"

#include "runtime/compiler.h"
#include "runtime/runtime.h"

#define TWIN_RESULT cudaError_t
#define TWIN_WAIT cudaStreamSynchronize

// clang-format off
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
// clang-format on
