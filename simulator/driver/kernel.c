/* A kernel's attributes, and how many of its blocks fit on a multiprocessor. */
#include "common/launch_shape.h"
#include "driver/growth.h"

/* For a kernel that does not say: few enough that registers never limit occupancy. */
enum { ASSUMED_REGISTERS = 32 };

/* A multiprocessor has four register files, and a warp takes its share of one in these units. */
enum { WARP = 32, REGISTER_FILES = 4, REGISTER_UNIT = 256 };

enum { LARGEST_PORTABLE_CLUSTER = 8 };

#define LIMIT(name) ((size_t)device_attribute(CU_DEVICE_ATTRIBUTE_##name))

const struct CUfunc_st *function_describe(CUfunction function)
{
    static const struct CUfunc_st unknown = {.name = "a kernel"};
    return object_is(OBJECT_FUNCTION, function) ? function : &unknown;
}

static size_t registers_of(const struct CUfunc_st *function)
{
    return function->registers ? function->registers : ASSUMED_REGISTERS;
}

static size_t threads_that_registers_allow(const struct CUfunc_st *function)
{
    size_t file = LIMIT(MAX_REGISTERS_PER_MULTIPROCESSOR) / REGISTER_FILES;
    return file / round_up(registers_of(function) * WARP, REGISTER_UNIT) * REGISTER_FILES * WARP;
}

unsigned function_most_threads(const struct CUfunc_st *function)
{
    return (unsigned)smaller(threads_that_registers_allow(function),
                             function->thread_bound ? function->thread_bound : MOST_BLOCK_THREADS);
}

static size_t shared_left(const struct CUfunc_st *function, size_t limit)
{
    return limit - smaller(function->shared_bytes, limit);
}

size_t function_most_dynamic_shared(const struct CUfunc_st *function)
{
    if (!function->module)
        return LIMIT(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    return larger(function->allowed_shared_bytes,
                  shared_left(function, LIMIT(MAX_SHARED_MEMORY_PER_BLOCK)));
}

#define FUNCTION_ENTER(function)                  \
    CONTEXT_ENTER(context);                       \
    REQUIRE(function, CUDA_ERROR_INVALID_HANDLE); \
    TRY(growth_load_function(context, function))

#define KERNEL_ENTER(kernel, device)            \
    DRIVER_ENTER();                             \
    REQUIRE(kernel, CUDA_ERROR_INVALID_HANDLE); \
    TRY(device_check(device))

CUresult cuKernelGetAttribute(int *value, CUfunction_attribute attribute, CUkernel kernel,
                              CUdevice device)
{
    KERNEL_ENTER(kernel, device);
    REQUIRE_VALUE(value);
    const struct CUfunc_st *function = function_describe((CUfunction)kernel);
    size_t card = LIMIT(COMPUTE_CAPABILITY_MAJOR) * 10 + LIMIT(COMPUTE_CAPABILITY_MINOR);
    size_t built_for = function->module ? (size_t)function->module->architecture : card;
    const size_t values[] = {
        [CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = function_most_threads(function),
        [CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES] = function->shared_bytes,
        [CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES] = function->frame_bytes,
        [CU_FUNC_ATTRIBUTE_NUM_REGS] = registers_of(function),
        [CU_FUNC_ATTRIBUTE_PTX_VERSION] = built_for,
        [CU_FUNC_ATTRIBUTE_BINARY_VERSION] = built_for / 10 == card / 10 ? built_for : card,
        [CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES] = function_most_dynamic_shared(function),
    };
    *value = attribute < COUNT_OF(values) ? (int)values[attribute] : 0;
    return CUDA_SUCCESS;
}

CUresult cuKernelSetAttribute(CUfunction_attribute attribute, int value, CUkernel kernel,
                              CUdevice device)
{
    KERNEL_ENTER(kernel, device);
    if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
        return CUDA_SUCCESS;
    const struct CUfunc_st *function = function_describe((CUfunction)kernel);
    REQUIRE_VALUE((size_t)value <= shared_left(function, LIMIT(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)));
    if (function->module)
        ((CUfunction)kernel)->allowed_shared_bytes = larger(function->allowed_shared_bytes, value);
    return CUDA_SUCCESS;
}

CUresult cuKernelSetCacheConfig(CUkernel kernel, UNUSED CUfunc_cache preference, CUdevice device)
{
    KERNEL_ENTER(kernel, device);
    return CUDA_SUCCESS;
}

CUresult cuKernelGetName(const char **name, CUkernel kernel)
{
    KERNEL_ENTER(kernel, 0);
    REQUIRE_VALUE(name);
    *name = function_describe((CUfunction)kernel)->name;
    return CUDA_SUCCESS;
}

CUresult cuKernelGetLibrary(CUlibrary *library, CUkernel kernel)
{
    KERNEL_ENTER(kernel, 0);
    REQUIRE_VALUE(library);
    *library = (CUlibrary)function_describe((CUfunction)kernel)->module;
    return *library ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuKernelGetFunction(CUfunction *function, CUkernel kernel)
{
    REQUIRE_VALUE(function && kernel);
    *function = (CUfunction)kernel;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetName(const char **name, CUfunction function)
{
    return cuKernelGetName(name, (CUkernel)function);
}

CUresult cuFuncGetModule(CUmodule *module, CUfunction function)
{
    return cuKernelGetLibrary((CUlibrary *)module, (CUkernel)function);
}

CUresult cuFuncLoad(CUfunction function)
{
    FUNCTION_ENTER(function);
    return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function)
{
    FUNCTION_ENTER(function);
    return cuKernelGetAttribute(value, attribute, (CUkernel)function, context->device);
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value)
{
    FUNCTION_ENTER(function);
    return cuKernelSetAttribute(attribute, value, (CUkernel)function, context->device);
}

CUresult cuFuncSetCacheConfig(CUfunction function, UNUSED CUfunc_cache preference)
{
    return cuFuncLoad(function);
}

CUresult cuFuncSetSharedMemConfig(CUfunction function, UNUSED CUsharedconfig banks)
{
    return cuFuncLoad(function);
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction function,
                                                     int block_size, size_t shared_bytes)
{
    FUNCTION_ENTER(function);
    REQUIRE_VALUE(blocks && block_size > 0);
    const struct CUfunc_st *known = function_describe(function);
    size_t threads =
        smaller(LIMIT(MAX_THREADS_PER_MULTIPROCESSOR), threads_that_registers_allow(known));
    size_t by_shared =
        LIMIT(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) / larger(shared_bytes + known->shared_bytes, 1);
    *blocks = (int)smaller(LIMIT(MAX_BLOCKS_PER_MULTIPROCESSOR),
                           smaller(threads / round_up(block_size, WARP), by_shared));
    return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, CUfunction function,
                                                              int block_size, size_t shared_bytes,
                                                              UNUSED unsigned int flags)
{
    return cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, block_size, shared_bytes);
}

/* The largest of the block sizes that keep the most threads on a multiprocessor. */
CUresult cuOccupancyMaxPotentialBlockSize(int *grid_size, int *block_size, CUfunction function,
                                          CUoccupancyB2DSize shared_for, size_t shared_bytes,
                                          int limit)
{
    int most, best = 0;
    REQUIRE_VALUE(grid_size && block_size && limit >= 0);
    TRY(cuFuncGetAttribute(&most, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function));
    *grid_size = *block_size = 0;
    for (int size = limit && limit < most ? limit : most; size > 0;
         size = (size - 1) / WARP * WARP) {
        int blocks;
        TRY(cuOccupancyMaxActiveBlocksPerMultiprocessor(
            &blocks, function, size, shared_for ? shared_for(size) : shared_bytes));
        if (blocks * size <= best)
            continue;
        best = blocks * size;
        *grid_size = blocks * device_attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
        *block_size = size;
    }
    return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxPotentialBlockSizeWithFlags(int *grid_size, int *block_size,
                                                   CUfunction function,
                                                   CUoccupancyB2DSize shared_for,
                                                   size_t shared_bytes, int limit,
                                                   UNUSED unsigned int flags)
{
    return cuOccupancyMaxPotentialBlockSize(grid_size, block_size, function, shared_for,
                                            shared_bytes, limit);
}

CUresult cuOccupancyAvailableDynamicSMemPerBlock(size_t *shared_bytes, CUfunction function,
                                                 int blocks, int block_size)
{
    FUNCTION_ENTER(function);
    REQUIRE_VALUE(shared_bytes && blocks > 0 && block_size > 0);
    const struct CUfunc_st *known = function_describe(function);
    *shared_bytes =
        smaller(function_most_dynamic_shared(known),
                shared_left(known, LIMIT(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) / blocks));
    return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxPotentialClusterSize(int *size, CUfunction function,
                                            const CUlaunchConfig *shape)
{
    FUNCTION_ENTER(function);
    REQUIRE_VALUE(size && shape);
    *size = LIMIT(CLUSTER_LAUNCH) ? LARGEST_PORTABLE_CLUSTER : 1;
    return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxActiveClusters(int *clusters, CUfunction function,
                                      const CUlaunchConfig *shape)
{
    int blocks;
    size_t size = 1;
    REQUIRE_VALUE(clusters && shape);
    TRY(cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function, (int)launch_threads(shape),
                                                    shape->sharedMemBytes));
    for (const CUlaunchAttribute *each = shape->attrs; each < shape->attrs + shape->numAttrs;
         each++) {
        const unsigned *sides = (const unsigned *)&each->value;
        if (each->id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
            size = larger((size_t)sides[0] * sides[1] * sides[2], 1);
    }
    *clusters = (int)(blocks * LIMIT(MULTIPROCESSOR_COUNT) / size);
    return CUDA_SUCCESS;
}

/* Only a kernel would read the map. */
CUresult cuTensorMapEncodeTiled(CUtensorMap *map, UNUSED CUtensorMapDataType type,
                                UNUSED cuuint32_t rank, void *address,
                                UNUSED const cuuint64_t *sizes, UNUSED const cuuint64_t *strides,
                                UNUSED const cuuint32_t *box, UNUSED const cuuint32_t *steps,
                                UNUSED CUtensorMapInterleave interleave,
                                UNUSED CUtensorMapSwizzle swizzle,
                                UNUSED CUtensorMapL2promotion promotion,
                                UNUSED CUtensorMapFloatOOBfill fill)
{
    REQUIRE_VALUE(map);
    *map = (CUtensorMap){{(uintptr_t)address}};
    return CUDA_SUCCESS;
}
