/* The types and constants of the CUDA runtime's ABI that vramtrace uses, under NVIDIA's names.
 * They are CUDA 13's, unless CUDA_MAJOR is 12. */
#ifndef VRAMTRACE_ABI_CUDA_RUNTIME_TYPES_H
#define VRAMTRACE_ABI_CUDA_RUNTIME_TYPES_H

#include "abi/cuda_driver_types.h"

#ifndef CUDA_MAJOR
#define CUDA_MAJOR 13
#endif

typedef CUstream cudaStream_t;
typedef CUevent cudaEvent_t;
typedef CUmemoryPool cudaMemPool_t;
typedef CUgraph cudaGraph_t;
typedef CUgraphNode cudaGraphNode_t;
typedef CUgraphExec cudaGraphExec_t;
typedef CUuserObject cudaUserObject_t;
typedef CUkernel cudaKernel_t;
typedef CUlibrary cudaLibrary_t;
typedef unsigned long long cudaTextureObject_t;
typedef unsigned long long cudaSurfaceObject_t;
typedef unsigned long long cudaGraphConditionalHandle;
typedef CUhostFn cudaHostFn_t;
typedef CUuuid cudaUUID_t;
typedef struct cudaArray *cudaArray_t;
typedef const struct cudaArray *cudaArray_const_t;
typedef const struct cudaMipmappedArray *cudaMipmappedArray_const_t;
typedef struct cudaMipmappedArray *cudaMipmappedArray_t;
typedef struct cudaGraphEdgeData_st cudaGraphEdgeData;
typedef struct cudaLaunchAttribute_st cudaLaunchAttribute;

/* Any other error has the number of the driver's. */
typedef enum cudaError {
    cudaSuccess = 0,
    cudaErrorInvalidValue = 1,
    cudaErrorMemoryAllocation = 2,
    cudaErrorInitializationError = 3,
    cudaErrorInvalidConfiguration = 9,
    cudaErrorInvalidSymbol = 13,
    cudaErrorInvalidMemcpyDirection = 21,
    cudaErrorMissingConfiguration = 52,
    cudaErrorInvalidDevice = 101,
    cudaErrorNotReady = 600,
    cudaErrorNotSupported = 801,
} cudaError_t;

typedef void (*cudaStreamCallback_t)(cudaStream_t, cudaError_t, void *);

typedef enum {
    CUDA_R_32F = 0,
    CUDA_R_64F = 1,
    CUDA_R_16F = 2,
    CUDA_C_32F = 4,
    CUDA_C_64F = 5,
    CUDA_C_16F = 6,
    CUDA_R_32I = 10,
    CUDA_R_16BF = 14,
    CUDA_C_16BF = 15,
} cudaDataType;

typedef unsigned int libraryPropertyType;

enum cudaMemcpyKind {
    cudaMemcpyHostToHost = 0,
    cudaMemcpyHostToDevice = 1,
    cudaMemcpyDeviceToHost = 2,
    cudaMemcpyDeviceToDevice = 3,
    cudaMemcpyDefault = 4,
};

enum cudaMemoryType {
    cudaMemoryTypeUnregistered = 0,
    cudaMemoryTypeHost = 1,
    cudaMemoryTypeDevice = 2,
    cudaMemoryTypeManaged = 3,
};

enum cudaChannelFormatKind {
    cudaChannelFormatKindSigned = 0,
    cudaChannelFormatKindUnsigned = 1,
    cudaChannelFormatKindFloat = 2,
};

enum {
    cudaMemAttachGlobal = 1,
    cudaStreamNonBlocking = 1,
    cudaEventDisableTiming = 2,
};

/* These have the values of the driver's enumerations, so only a few are named. */
enum cudaDeviceAttr { cudaDevAttrMultiProcessorCount = 16 };
enum cudaLimit { cudaLimitStackSize = 0 };
enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize = 8 };
enum cudaFuncCache { cudaFuncCachePreferNone = 0 };
enum cudaSharedMemConfig { cudaSharedMemBankSizeFourByte = 1 };
enum cudaDeviceP2PAttr { cudaDevP2PAttrAccessSupported = 2 };
enum cudaGraphNodeType { cudaGraphNodeTypeKernel = 0 };
enum cudaJitOption { cudaJitWallTime = 2 };
enum cudaLibraryOption { cudaLibraryBinaryIsPreserved = 1 };
typedef enum cudaLaunchAttributeID { cudaLaunchAttributePriority = 8 } cudaLaunchAttributeID;
enum cudaMemoryAdvise { cudaMemAdviseSetReadMostly = 1 };
enum cudaGraphMemAttributeType { cudaGraphMemAttrUsedMemCurrent = 0 };
enum cudaDriverEntryPointQueryResult { cudaDriverEntryPointSuccess = 0 };
enum cudaStreamCaptureStatus { cudaStreamCaptureStatusNone = 0, cudaStreamCaptureStatusActive = 1 };
enum cudaStreamCaptureMode { cudaStreamCaptureModeGlobal = 0, cudaStreamCaptureModeRelaxed = 2 };
enum cudaMemPoolAttr {
    cudaMemPoolAttrReleaseThreshold = 4,
    cudaMemPoolAttrReservedMemCurrent = 5,
    cudaMemPoolAttrUsedMemCurrent = 7,
};

/* These have the layouts of the driver's structures. */
struct cudaMemPoolProps;
struct cudaMemAccessDesc;
struct cudaMemAllocNodeParams;
struct cudaHostNodeParams;
struct cudaGraphNodeParams;
typedef struct cudaGraphExecUpdateResultInfo_st cudaGraphExecUpdateResultInfo;
typedef struct cudaGraphInstantiateParams_st cudaGraphInstantiateParams;
typedef union cudaLaunchAttributeValue cudaLaunchAttributeValue;

/* Nothing reads these. */
struct cudaMemsetParams;
struct cudaMemcpyAttributes;
struct cudaResourceDesc;
struct cudaResourceViewDesc;
struct cudaTextureDesc;

struct cudaMemLocation {
    unsigned int type;
    int id;
};

typedef struct cudaIpcMemHandle_st {
    char reserved[64];
} cudaIpcMemHandle_t;

typedef struct cudaIpcEventHandle_st {
    char reserved[64];
} cudaIpcEventHandle_t;

typedef struct dim3 {
    unsigned int x;
    unsigned int y;
    unsigned int z;
} dim3;

typedef struct cudaLaunchConfig_st {
    dim3 gridDim;
    dim3 blockDim;
    size_t dynamicSmemBytes;
    cudaStream_t stream;
    cudaLaunchAttribute *attrs;
    unsigned int numAttrs;
} cudaLaunchConfig_t;

struct cudaExtent {
    size_t width;
    size_t height;
    size_t depth;
};

struct cudaPitchedPtr {
    void *ptr;
    size_t pitch;
    size_t xsize;
    size_t ysize;
};

struct cudaPos {
    size_t x;
    size_t y;
    size_t z;
};

struct cudaMemcpy3DParms {
    cudaArray_t srcArray;
    struct cudaPos srcPos;
    struct cudaPitchedPtr srcPtr;
    cudaArray_t dstArray;
    struct cudaPos dstPos;
    struct cudaPitchedPtr dstPtr;
    struct cudaExtent extent;
    enum cudaMemcpyKind kind;
};

struct cudaKernelNodeParams {
    void *func;
    dim3 gridDim;
    dim3 blockDim;
    unsigned int sharedMemBytes;
    void **kernelParams;
    void **extra;
};

struct cudaChannelFormatDesc {
    int x;
    int y;
    int z;
    int w;
    enum cudaChannelFormatKind f;
};

struct cudaPointerAttributes {
    enum cudaMemoryType type;
    int device;
    void *devicePointer;
    void *hostPointer;
#if CUDA_MAJOR >= 13
    long reserved[8];
#endif
};

struct cudaFuncAttributes {
    size_t sharedSizeBytes;
    size_t constSizeBytes;
    size_t localSizeBytes;
    int maxThreadsPerBlock;
    int numRegs;
    int ptxVersion;
    int binaryVersion;
    int cacheModeCA;
    int maxDynamicSharedSizeBytes;
    int padding[23];
};

/* The members that the simulated GPU leaves at 0 are padding here. */
struct cudaDeviceProp {
    char name[256];
    cudaUUID_t uuid;
    int padding1[4];
    size_t totalGlobalMem;
    size_t sharedMemPerBlock;
    int regsPerBlock;
    int warpSize;
    size_t memPitch;
    int maxThreadsPerBlock;
    int maxThreadsDim[3];
    int maxGridSize[3];
#if CUDA_MAJOR == 12
    int clockRate;
#endif
    size_t totalConstMem;
    int major;
    int minor;
    size_t textureAlignment;
    size_t texturePitchAlignment;
#if CUDA_MAJOR == 12
    int padding2[1];
#endif
    int multiProcessorCount;
    int padding3[CUDA_MAJOR == 12 ? 2 : 1];
    int canMapHostMemory;
    int padding4[CUDA_MAJOR == 12 ? 43 : 41];
    int concurrentKernels;
    int padding5[1];
    int pciBusID;
    int padding6[3];
    int asyncEngineCount;
    int unifiedAddressing;
#if CUDA_MAJOR == 12
    int memoryClockRate;
#endif
    int memoryBusWidth;
    int l2CacheSize;
    int padding7[1];
    int maxThreadsPerMultiProcessor;
    int streamPrioritiesSupported;
    int padding8[CUDA_MAJOR == 12 ? 2 : 3];
    size_t sharedMemPerMultiprocessor;
    int regsPerMultiprocessor;
    int managedMemory;
    int padding9[CUDA_MAJOR == 12 ? 5 : 4];
    int concurrentManagedAccess;
    int padding10[2];
    int cooperativeLaunch;
    size_t sharedMemPerBlockOptin;
    int padding11[2];
    int maxBlocksPerMultiProcessor;
    size_t reservedSharedMemPerBlock;
    int hostRegisterSupported;
    int padding12[3];
    int memoryPoolsSupported;
    int padding13[3];
    unsigned int memoryPoolSupportedHandleTypes;
    int padding14[1];
    int ipcEventSupported;
    int clusterLaunch;
    int padding15[64];
};

#endif
