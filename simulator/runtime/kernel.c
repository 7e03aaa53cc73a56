#include <string.h>

#include "common/launch_shape.h"
#include "runtime/compiler.h"
#include "runtime/symbols.h"

/* The arguments of one launch may themselves launch kernels. */
static _Thread_local cudaLaunchConfig_t configurations[8];
static _Thread_local unsigned configuration_count;

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                     cudaStream_t stream)
{
    REQUIRE_VALUE(configuration_count < COUNT_OF(configurations));
    configurations[configuration_count++] =
        (cudaLaunchConfig_t){grid, block, shared_bytes, stream, NULL, 0};
    return cudaSuccess;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes,
                                       cudaStream_t *stream)
{
    REQUIRE(configuration_count, runtime_result(cudaErrorMissingConfiguration));
    const cudaLaunchConfig_t *configuration = &configurations[--configuration_count];
    *grid = configuration->gridDim;
    *block = configuration->blockDim;
    *shared_bytes = configuration->dynamicSmemBytes;
    *stream = configuration->stream;
    return cudaSuccess;
}

/* This one starts nothing: every call that takes a kernel also takes its address. */
cudaError_t __cudaGetKernel(cudaKernel_t *kernel, const void *function)
{
    *kernel = (cudaKernel_t)function;
    return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void **arguments,
                               size_t shared_bytes, cudaStream_t stream)
{
    return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}

static CUlaunchConfig shape_of(const cudaLaunchConfig_t *given)
{
    return (CUlaunchConfig){
        .gridDimX = given->gridDim.x,
        .gridDimY = given->gridDim.y,
        .gridDimZ = given->gridDim.z,
        .blockDimX = given->blockDim.x,
        .blockDimY = given->blockDim.y,
        .blockDimZ = given->blockDim.z,
        .sharedMemBytes = (unsigned)smaller(given->dynamicSmemBytes, UINT32_MAX),
        .hStream = given->stream,
        .attrs = (CUlaunchAttribute *)given->attrs,
        .numAttrs = given->numAttrs,
    };
}

/* CUDA 12 has an error of its own for a bad shape, where 13 passes the driver's on. */
static unsigned launch_result(CUresult result, const CUlaunchConfig *shape)
{
    bool is_misshapen =
        CUDA_MAJOR == 12 && result == CUDA_ERROR_INVALID_VALUE &&
        (launch_is_empty(shape) || !launch_grid_fits(shape) || !launch_block_fits(shape));
    return is_misshapen ? (unsigned)cudaErrorInvalidConfiguration : result;
}

#define SIDES(sides) (sides).x, (sides).y, (sides).z

cudaError_t cudaLaunchKernel(const void *function, dim3 grid, dim3 block, void **arguments,
                             size_t shared_bytes, cudaStream_t stream)
{
    CUlaunchConfig shape =
        shape_of(&(cudaLaunchConfig_t){grid, block, shared_bytes, stream, NULL, 0});
    return IN_CONTEXT(
        launch_result(driver.cuLaunchKernel(kernel_at(function), SIDES(grid), SIDES(block),
                                            shape.sharedMemBytes, stream, arguments, NULL),
                      &shape));
}

cudaError_t cudaLaunchCooperativeKernel(const void *function, dim3 grid, dim3 block,
                                        void **arguments, size_t shared_bytes, cudaStream_t stream)
{
    CUlaunchConfig shape =
        shape_of(&(cudaLaunchConfig_t){grid, block, shared_bytes, stream, NULL, 0});
    return IN_CONTEXT(launch_result(
        driver.cuLaunchCooperativeKernel(kernel_at(function), SIDES(grid), SIDES(block),
                                         shape.sharedMemBytes, stream, arguments),
        &shape));
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *given, const void *function,
                                void **arguments)
{
    REQUIRE_VALUE(given);
    CUlaunchConfig shape = shape_of(given);
    return IN_CONTEXT(launch_result(
        driver.cuLaunchKernelEx(&shape, kernel_at(function), arguments, NULL), &shape));
}

static CUresult get_function_attributes(struct cudaFuncAttributes *found, CUfunction function)
{
    int value;
    memset(found, 0, sizeof *found);
#define GET(member, attribute)                                                       \
    TRY(driver.cuFuncGetAttribute(&value, CU_FUNC_ATTRIBUTE_##attribute, function)); \
    found->member = value
    GET(sharedSizeBytes, SHARED_SIZE_BYTES);
    GET(localSizeBytes, LOCAL_SIZE_BYTES);
    GET(maxThreadsPerBlock, MAX_THREADS_PER_BLOCK);
    GET(numRegs, NUM_REGS);
    GET(ptxVersion, PTX_VERSION);
    GET(binaryVersion, BINARY_VERSION);
    GET(maxDynamicSharedSizeBytes, MAX_DYNAMIC_SHARED_SIZE_BYTES);
    return CUDA_SUCCESS;
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *found, const void *function)
{
    REQUIRE_VALUE(found);
    return IN_CONTEXT(get_function_attributes(found, kernel_at(function)));
}

cudaError_t cudaGetFuncBySymbol(CUfunction *function, const void *symbol)
{
    return WITHOUT_CONTEXT(driver.cuKernelGetFunction(function, (CUkernel)kernel_at(symbol)));
}

cudaError_t cudaGetKernel(cudaKernel_t *kernel, const void *symbol)
{
    return cudaGetFuncBySymbol((CUfunction *)kernel, symbol);
}

cudaError_t cudaFuncGetName(const char **name, const void *function)
{
    return WITHOUT_CONTEXT(driver.cuFuncGetName(name, kernel_at(function)));
}

cudaError_t cudaFuncSetAttribute(const void *function, enum cudaFuncAttribute attribute, int value)
{
    return IN_CONTEXT(
        driver.cuFuncSetAttribute(kernel_at(function), (CUfunction_attribute)attribute, value));
}

cudaError_t cudaFuncSetCacheConfig(const void *function, enum cudaFuncCache preference)
{
    return IN_CONTEXT(driver.cuFuncSetCacheConfig(kernel_at(function), preference));
}

cudaError_t cudaFuncSetSharedMemConfig(const void *function, enum cudaSharedMemConfig banks)
{
    return IN_CONTEXT(driver.cuFuncSetSharedMemConfig(kernel_at(function), banks));
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *function,
                                                          int block_size, size_t shared_bytes)
{
    return IN_CONTEXT(driver.cuOccupancyMaxActiveBlocksPerMultiprocessor(
        blocks, kernel_at(function), block_size, shared_bytes));
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks,
                                                                   const void *function,
                                                                   int block_size,
                                                                   size_t shared_bytes,
                                                                   UNUSED unsigned int flags)
{
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, block_size,
                                                         shared_bytes);
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t *shared_bytes, const void *function,
                                                      int blocks, int block_size)
{
    return IN_CONTEXT(driver.cuOccupancyAvailableDynamicSMemPerBlock(
        shared_bytes, kernel_at(function), blocks, block_size));
}

cudaError_t cudaOccupancyMaxActiveClusters(int *clusters, const void *function,
                                           const cudaLaunchConfig_t *given)
{
    REQUIRE_VALUE(given);
    CUlaunchConfig shape = shape_of(given);
    return IN_CONTEXT(driver.cuOccupancyMaxActiveClusters(clusters, kernel_at(function), &shape));
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(int *size, const void *function,
                                                 const cudaLaunchConfig_t *given)
{
    REQUIRE_VALUE(given);
    CUlaunchConfig shape = shape_of(given);
    return IN_CONTEXT(driver.cuOccupancyMaxPotentialClusterSize(size, kernel_at(function), &shape));
}

cudaError_t cudaLibraryLoadData(cudaLibrary_t *library, const void *image,
                                enum cudaJitOption *jit_options, void **jit_values,
                                unsigned int jit_count, enum cudaLibraryOption *options,
                                void **values, unsigned int count)
{
    return WITHOUT_CONTEXT(driver.cuLibraryLoadData(library, image, (CUjit_option *)jit_options,
                                                    jit_values, jit_count, options, values, count));
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t *kernel, cudaLibrary_t library, const char *name)
{
    return WITHOUT_CONTEXT(driver.cuLibraryGetKernel(kernel, library, name));
}

cudaError_t cudaLibraryUnload(cudaLibrary_t library)
{
    return WITHOUT_CONTEXT(driver.cuLibraryUnload(library));
}

cudaError_t cudaKernelSetAttributeForDevice(cudaKernel_t kernel, enum cudaFuncAttribute attribute,
                                            int value, int device)
{
    return WITHOUT_CONTEXT(driver.cuKernelSetAttribute((CUfunction_attribute)attribute, value,
                                                       (CUkernel)kernel_at(kernel), device));
}
