/* A kernel's host-side address serves as its handle in the driver, so registering one takes no
 * work. That matters: PyTorch registers tens of thousands when it is imported. */
#include <pthread.h>
#include <string.h>

#include "runtime/compiler.h"
#include "runtime/runtime.h"

struct variable {
    const void *symbol;
    size_t size;
    CUdeviceptr address;
    struct variable *next;
};

static pthread_mutex_t variables_lock = PTHREAD_MUTEX_INITIALIZER;
static struct variable *variables;

/* The arguments of one launch may themselves launch kernels. */
static _Thread_local cudaLaunchConfig_t configurations[8];
static _Thread_local unsigned configuration_count;

void **__cudaRegisterFatBinary(void *binary)
{
    return binary;
}

void __cudaRegisterFatBinaryEnd(UNUSED void **module)
{
}

void __cudaUnregisterFatBinary(UNUSED void **module)
{
}

char __cudaInitModule(UNUSED void **module)
{
    return true;
}

void __cudaRegisterFunction(UNUSED void **module)
{
}

void __cudaRegisterHostVar(UNUSED void **module)
{
}

void __cudaRegisterUnifiedTable(UNUSED void **module)
{
}

void __cudaRegisterVar(UNUSED void **module, char *symbol, UNUSED char *device_address,
                       UNUSED const char *name, UNUSED int is_external, size_t size)
{
    struct variable *variable = zeroed(sizeof *variable);
    pthread_mutex_lock(&variables_lock);
    *variable = (struct variable){.symbol = symbol, .size = size, .next = variables};
    variables = variable;
    pthread_mutex_unlock(&variables_lock);
}

void __cudaRegisterManagedVar(UNUSED void **module, void **pointer, UNUSED char *device_address,
                              UNUSED const char *name, UNUSED int is_external, size_t size)
{
    *pointer = zeroed(size);
}

static unsigned find_variable(void **address, const void *symbol)
{
    pthread_mutex_lock(&variables_lock);
    struct variable *variable = variables;
    while (variable && variable->symbol != symbol)
        variable = variable->next;
    if (variable && !variable->address)
        variable->address = services->place_global(variable->size);
    *address = variable ? (void *)variable->address : NULL;
    pthread_mutex_unlock(&variables_lock);
    return *address ? cudaSuccess : cudaErrorInvalidSymbol;
}

cudaError_t cudaGetSymbolAddress(void **address, const void *symbol)
{
    REQUIRE_VALUE(address);
    return IN_CONTEXT(find_variable(address, symbol));
}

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

cudaError_t cudaLaunchKernel(const void *function, dim3 grid, dim3 block, void **arguments,
                             size_t shared_bytes, cudaStream_t stream)
{
    return IN_CONTEXT(driver.cuLaunchKernel((CUfunction)function, grid.x, grid.y, grid.z, block.x,
                                            block.y, block.z, (unsigned)shared_bytes, stream,
                                            arguments, NULL));
}

cudaError_t cudaLaunchCooperativeKernel(const void *function, dim3 grid, dim3 block,
                                        void **arguments, size_t shared_bytes, cudaStream_t stream)
{
    return IN_CONTEXT(driver.cuLaunchCooperativeKernel((CUfunction)function, grid.x, grid.y, grid.z,
                                                       block.x, block.y, block.z,
                                                       (unsigned)shared_bytes, stream, arguments));
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *given, const void *function,
                                void **arguments)
{
    REQUIRE_VALUE(given);
    CUlaunchConfig shape = {
        .gridDimX = given->gridDim.x,
        .gridDimY = given->gridDim.y,
        .gridDimZ = given->gridDim.z,
        .blockDimX = given->blockDim.x,
        .blockDimY = given->blockDim.y,
        .blockDimZ = given->blockDim.z,
        .sharedMemBytes = (unsigned)given->dynamicSmemBytes,
        .hStream = given->stream,
    };
    return IN_CONTEXT(driver.cuLaunchKernelEx(&shape, (CUfunction)function, arguments, NULL));
}

static CUresult get_function_attributes(struct cudaFuncAttributes *found, CUfunction function)
{
    memset(found, 0, sizeof *found);
#define GET(member, attribute) \
    TRY(driver.cuFuncGetAttribute(&found->member, CU_FUNC_ATTRIBUTE_##attribute, function))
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
    return IN_CONTEXT(get_function_attributes(found, (CUfunction)function));
}

cudaError_t cudaGetFuncBySymbol(CUfunction *function, const void *symbol)
{
    REQUIRE_VALUE(function && symbol);
    *function = (CUfunction)symbol;
    return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void *function, enum cudaFuncAttribute attribute, int value)
{
    return IN_CONTEXT(
        driver.cuFuncSetAttribute((CUfunction)function, (CUfunction_attribute)attribute, value));
}

cudaError_t cudaFuncSetCacheConfig(const void *function, enum cudaFuncCache preference)
{
    return IN_CONTEXT(driver.cuFuncSetCacheConfig((CUfunction)function, preference));
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *function,
                                                          int block_size, size_t shared_bytes)
{
    return IN_CONTEXT(driver.cuOccupancyMaxActiveBlocksPerMultiprocessor(
        blocks, (CUfunction)function, block_size, shared_bytes));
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
