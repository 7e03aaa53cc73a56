/* What nvcc's programs do, with NVIDIA's headers and its static runtime. The argument names a
 * scenario, which prints nothing unless something differs. */
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cufft.h>
#include <curand.h>
#include <cusolverDn.h>
#include <cusparse.h>

#include <cmath>
#include <cstdio>
#include <cstring>
#include <vector>

#define EQUALS(value, expected) equals((long long)(value), (long long)(expected), __LINE__)
#define OK(call) EQUALS(call, 0)
#define LAUNCH_GIVES(error, ...) (__VA_ARGS__, EQUALS(cudaGetLastError(), error))

static const size_t MIB = 1 << 20;

static void equals(long long value, long long expected, int line)
{
    if (value != expected)
        printf("line %d: %lld in place of %lld\n", line, value, expected);
}

static size_t used()
{
    static size_t at_first;
    size_t free_bytes, total;
    OK(cudaMemGetInfo(&free_bytes, &total));
    at_first = at_first ? at_first : free_bytes;
    return at_first - free_bytes;
}

template <typename Element = float> static Element *allocate(size_t count)
{
    Element *block;
    OK(cudaMalloc(&block, count * sizeof *block));
    return block;
}

__device__ float table[16 << 20];
__managed__ int on_the_host[8 << 20];
__constant__ int constants[4];

__global__ void plain()
{
    table[threadIdx.x] = constants[0] + on_the_host[0];
}

__global__ void __launch_bounds__(128) bounded()
{
    table[0] = 1;
}

__global__ void tiled(int at)
{
    __shared__ float tile[10240];
    tile[threadIdx.x] = table[at];
    __syncthreads();
    table[0] = tile[at];
}

__global__ void deep(int count)
{
    float frame[2304];
    for (int index = 0; index < count; index++)
        frame[index] = table[index];
    table[0] = frame[(int)table[1]];
}

__global__ void hungry(int rounds)
{
    float kept[100] = {};
    for (int round = 0; round < rounds; round++) {
#pragma unroll
        for (int index = 0; index < 100; index++)
            kept[index] = kept[index] * table[round] + kept[(index + 1) % 100] + index;
    }
#pragma unroll
    for (int index = 0; index < 100; index++)
        table[index] = kept[index];
}

static void variables()
{
    int sent[4] = {1, 2, 3, 4}, back[2];
    size_t size;
    EQUALS(used(), 0);
    LAUNCH_GIVES(cudaSuccess, plain<<<1, 1>>>());
    EQUALS(used() / MIB, 66); /* The table and the constants, in whole pages. */
    on_the_host[5] = 7;
    OK(cudaMemcpyFromSymbol(back, on_the_host, 4, 20));
    EQUALS(back[0], 7);
    OK(cudaMemcpyToSymbolAsync(constants, sent, sizeof sent));
    OK(cudaMemcpyFromSymbol(back, constants, sizeof back, 8));
    EQUALS(back[1], 4);
    EQUALS(cudaMemcpyToSymbol(constants, sent, sizeof sent, 4), cudaErrorInvalidValue);
    OK(cudaGetSymbolSize(&size, table));
    EQUALS(size, 64 * MIB);
    OK(cudaDeviceReset());
    EQUALS(used(), 0);
}

static void launches()
{
    int grid, block;
    LAUNCH_GIVES(cudaErrorInvalidValue, plain<<<dim3(1, 65536), 1>>>());
    LAUNCH_GIVES(cudaSuccess, bounded<<<1, 128>>>());
    LAUNCH_GIVES(cudaErrorInvalidValue, bounded<<<1, 129>>>());
    LAUNCH_GIVES(cudaSuccess, tiled<<<1, 32, 8192>>>(0));
    LAUNCH_GIVES(cudaErrorInvalidValue, tiled<<<1, 32, 8193>>>(0));
    OK(cudaFuncSetAttribute(tiled, cudaFuncAttributeMaxDynamicSharedMemorySize, 16384));
    LAUNCH_GIVES(cudaSuccess, tiled<<<1, 32, 16384>>>(0));
    LAUNCH_GIVES(cudaErrorLaunchOutOfResources, hungry<<<1, 1024>>>(1));
    OK(cudaOccupancyMaxPotentialBlockSize(&grid, &block, hungry));
    LAUNCH_GIVES(cudaSuccess, hungry<<<grid, block>>>(1));
}

static void local_memory()
{
    cudaFuncAttributes attributes;
    cudaDeviceProp card;
    OK(cudaGetDeviceProperties(&card, 0));
    OK(cudaFuncGetAttributes(&attributes, deep));
    EQUALS(attributes.localSizeBytes, 9216);
    EQUALS(used(), 0);
    LAUNCH_GIVES(cudaSuccess, deep<<<1, 1>>>(1));
    EQUALS(used(), 8192LL * card.multiProcessorCount * card.maxThreadsPerMultiProcessor);
}

static void architecture()
{
    cudaFuncAttributes attributes;
    cudaError_t result = cudaFuncGetAttributes(&attributes, plain);
    printf("%s %d\n", cudaGetErrorName(result), result ? 0 : attributes.ptxVersion);
}

static void copies()
{
    cudaExtent extent = make_cudaExtent(8, 3, 2);
    char sent[48], back[48] = {};
    cudaMemcpy3DParms in = {}, out = {};
    for (int index = 0; index < 48; index++)
        sent[index] = (char)index;
    OK(cudaMalloc3D(&in.dstPtr, extent));
    out.srcPtr = in.dstPtr;
    in.srcPtr = make_cudaPitchedPtr(sent, 8, 8, 3);
    out.dstPtr = make_cudaPitchedPtr(back, 8, 8, 3);
    in.extent = out.extent = extent;
    in.kind = out.kind = cudaMemcpyDefault;
    OK(cudaMemcpy3D(&in));
    OK(cudaMemset2D(in.dstPtr.ptr, in.dstPtr.pitch, 9, 8, 2));
    OK(cudaMemcpy3D(&out));
    memset(sent, 9, 16);
    OK(memcmp(sent, back, 48));

    cudaChannelFormatDesc channels = cudaCreateChannelDesc<float2>(), found;
    cudaResourceDesc resource = {};
    cudaTextureDesc sampling = {};
    cudaTextureObject_t texture;
    OK(cudaMallocArray(&resource.res.array.array, &channels, 3, 2));
    OK(cudaMemcpy2DToArray(resource.res.array.array, 0, 0, sent, 24, 24, 2, cudaMemcpyDefault));
    OK(cudaGetChannelDesc(&found, resource.res.array.array));
    OK(memcmp(&found, &channels, sizeof found));
    OK(cudaCreateTextureObject(&texture, &resource, &sampling, NULL));
    OK(cudaDestroyTextureObject(texture));
    EQUALS(cudaDestroyTextureObject(texture), cudaErrorInvalidValue);
}

static cudaGraph_t counting_graph(int *counter, unsigned rows)
{
    cudaGraph_t graph;
    cudaGraphNode_t kernel, host;
    cudaKernelNodeParams launch = {(void *)plain, dim3(1, rows), dim3(1)};
    cudaHostNodeParams call = {[](void *count) { ++*(int *)count; }, counter};
    OK(cudaGraphCreate(&graph, 0));
    EQUALS(cudaGraphAddKernelNode(&kernel, graph, NULL, 0, &launch), rows > 65535);
    OK(cudaGraphAddHostNode(&host, graph, NULL, 0, &call));
    return graph;
}

static void graphs()
{
    int first = 0, second = 0;
    cudaGraph_t clone;
    cudaGraphExec_t ready;
    cudaGraphExecUpdateResultInfo outcome;
    OK(cudaGraphInstantiate(&ready, counting_graph(&first, 1)));
    OK(cudaGraphLaunch(ready, 0));
    OK(cudaGraphClone(&clone, counting_graph(&second, 2)));
    OK(cudaGraphExecUpdate(ready, clone, &outcome));
    OK(cudaGraphDestroy(clone));
    EQUALS(cudaGraphExecUpdate(ready, counting_graph(&first, 65536), &outcome),
           cudaErrorGraphExecUpdateFailure);
    OK(cudaGraphLaunch(ready, 0));
    EQUALS(first, 1);
    EQUALS(second, 1);
}

static void blas()
{
    cublasHandle_t handle;
    cublasLtMatrixLayoutOpaque_t layout;
    float sent[6] = {1, 2, 3, 4, 5, 6}, back[2], *matrix = allocate(8);
    double norms[2] = {5, 5};
    int index = -1;
    uint64_t columns;
    OK(cublasCreate(&handle));
    OK(cublasSetMatrix(3, 2, 4, sent, 3, matrix, 4));
    OK(cublasGetVector(2, 4, matrix + 1, 4, back, 1));
    EQUALS(back[0] * 10 + back[1], 25);
    OK(cublasIsamax(handle, 6, matrix, 1, &index));
    EQUALS(index, 1);
    OK(cublasNrm2Ex(handle, 4, matrix, CUDA_R_64F, 1, norms, CUDA_R_64F, CUDA_R_64F));
    EQUALS(norms[0] * 10 + norms[1], 5);
    OK(cublasLtMatrixLayoutInit(&layout, CUDA_R_32F, 3, 2, 4));
    OK(cublasLtMatrixLayoutGetAttribute(&layout, CUBLASLT_MATRIX_LAYOUT_COLS, &columns, 8, NULL));
    EQUALS(columns, 2);
}

static void fourier()
{
    cufftHandle plan;
    size_t size;
    EQUALS(used(), 0);
    OK(cufftEstimate3d(256, 256, 256, CUFFT_Z2Z, &size));
    EQUALS(size, 256 * MIB);
    OK(cufftPlan3d(&plan, 256, 256, 256, CUFFT_Z2Z));
    EQUALS(used(), 258 * MIB);
    OK(cufftSetWorkArea(plan, NULL));
    EQUALS(used(), 2 * MIB);
    OK(cufftExecZ2Z(plan, NULL, NULL, CUFFT_FORWARD));
    OK(cufftDestroy(plan));
    EQUALS(cufftPlan3d(&plan, 2048, 2048, 2048, CUFFT_C2C), CUFFT_ALLOC_FAILED);
    EQUALS(cufftPlan1d(&plan, 0, CUFFT_C2C, 1), CUFFT_INVALID_SIZE);
    EQUALS(used(), 0);
}

static void random_numbers()
{
    curandGenerator_t generator;
    std::vector<double> numbers(20000);
    std::vector<unsigned> counts(numbers.size());
    double sum = 0, squares = 0, events = 0;
    OK(curandCreateGeneratorHost(&generator, CURAND_RNG_PSEUDO_DEFAULT));
    OK(curandGenerateNormalDouble(generator, numbers.data(), numbers.size(), 10, 2));
    OK(curandGeneratePoisson(generator, counts.data(), counts.size(), 3));
    for (size_t index = 0; index < numbers.size(); index++) {
        sum += numbers[index];
        squares += pow(numbers[index] - 10, 2);
        events += counts[index];
    }
    EQUALS(round(sum / 4000), 50);
    EQUALS(round(squares / 4000), 20);
    EQUALS(round(events / 4000), 15);
    OK(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT));
    OK(curandGenerateUniform(generator, allocate(64), 64));
}

static void solver()
{
    cusolverDnHandle_t handle;
    int size, *info;
    size_t on_device, on_host = 1;
    OK(cusolverDnCreate(&handle));
    OK(cusolverDnDgetrf_bufferSize(handle, 4096, 2048, NULL, 4096, &size));
    EQUALS(size, 4096 * 2048);
    OK(cusolverDnXgetrf_bufferSize(handle, NULL, 70000, 70000, CUDA_C_64F, NULL, 70000, CUDA_C_64F,
                                   &on_device, &on_host));
    EQUALS(on_device, 16LL * 70000 * 70000);
    EQUALS(on_host, 0);
    EQUALS(cusolverDnDgetrf_bufferSize(handle, -1, 1, NULL, 1, &size), CUSOLVER_STATUS_INVALID_VALUE);
    OK(cudaMallocManaged(&info, sizeof *info));
    *info = 9;
    OK(cusolverDnDgetrf(handle, 8, 8, allocate<double>(64), 8, NULL, NULL, info));
    EQUALS(*info, 0);
}

static void sparse()
{
    const cusparseOperation_t as_is = CUSPARSE_OPERATION_NON_TRANSPOSE;
    const cusparseIndexType_t index = CUSPARSE_INDEX_32I;
    cusparseHandle_t handle;
    cusparseSpMatDescr_t a, c;
    cusparseSpGEMMDescr_t product;
    int64_t rows, columns, entries;
    size_t size;
    float one = 1;
    OK(cusparseCreate(&handle));
    OK(cusparseCreateCsr(&a, 1000, 1000, 5000, allocate(1001), allocate(5000), allocate(5000), index,
                         index, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
    OK(cusparseCreateCsr(&c, 1000, 1000, 0, NULL, NULL, NULL, index, index, CUSPARSE_INDEX_BASE_ZERO,
                         CUDA_R_32F));
    OK(cusparseSpGEMM_createDescr(&product));
    for (auto step : {cusparseSpGEMM_workEstimation, cusparseSpGEMM_compute}) {
        OK(step(handle, as_is, as_is, &one, a, a, &one, c, CUDA_R_32F, CUSPARSE_SPGEMM_DEFAULT,
                product, &size, NULL));
        OK(step(handle, as_is, as_is, &one, a, a, &one, c, CUDA_R_32F, CUSPARSE_SPGEMM_DEFAULT,
                product, &size, allocate<char>(size)));
    }
    OK(cusparseSpMatGetSize(c, &rows, &columns, &entries));
    EQUALS(entries, 25000);
}

#define SCENARIO(name) strcmp(argv[1], #name) == 0 ? (name(), 0)

int main(int, char **argv)
{
    // clang-format off
    return SCENARIO(variables) : SCENARIO(launches) : SCENARIO(architecture) : SCENARIO(copies)
         : SCENARIO(graphs) : SCENARIO(blas) : SCENARIO(fourier) : SCENARIO(random_numbers)
         : SCENARIO(solver) : SCENARIO(sparse) : SCENARIO(local_memory) : 1;
    // clang-format on
}
