/* The part of cuFFT's ABI that vramtrace simulates, under NVIDIA's names. */
#ifndef VRAMTRACE_ABI_CUFFT_H
#define VRAMTRACE_ABI_CUFFT_H

#include "abi/cuda_runtime_types.h"

typedef int cufftHandle;

typedef enum {
    CUFFT_SUCCESS = 0,
    CUFFT_INVALID_PLAN = 1,
    CUFFT_ALLOC_FAILED = 2,
    CUFFT_INVALID_VALUE = 4,
    CUFFT_INTERNAL_ERROR = 5,
    CUFFT_EXEC_FAILED = 6,
} cufftResult;

cufftResult cufftGetVersion(int *);
cufftResult cufftCreate(cufftHandle *);
cufftResult cufftDestroy(cufftHandle);
cufftResult cufftSetAutoAllocation(cufftHandle, int);
cufftResult cufftSetStream(cufftHandle, cudaStream_t);
cufftResult cufftSetWorkArea(cufftHandle, void *);
cufftResult cufftXtMakePlanMany(cufftHandle, int, long long *, long long *, long long, long long,
                                cudaDataType, long long *, long long, long long, cudaDataType,
                                long long, size_t *, cudaDataType);
cufftResult cufftXtExec(cufftHandle, void *, void *, int);

#endif
