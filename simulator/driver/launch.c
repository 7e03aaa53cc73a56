/* No kernel runs, but a launch that a real card refuses is refused. */
#include "driver/launch.h"

#include "common/launch_shape.h"
#include "driver/growth.h"
#include "driver/values.h"

/* Many programs never check a launch, so each kind of refusal is told once. */
#define REFUSE(result, function, format, ...)                                                   \
    do {                                                                                        \
        static bool told;                                                                       \
        if (!told)                                                                              \
            warn("the simulated GPU refuses a launch, as a real one does: " format " (%.120s)", \
                 __VA_ARGS__, (function)->name);                                                \
        told = true;                                                                            \
        return result;                                                                          \
    } while (0)

CUresult launch_check(const CUlaunchConfig *shape, CUfunction handle)
{
    const struct CUfunc_st *function = function_describe(handle);
    REQUIRE(handle, CUDA_ERROR_INVALID_HANDLE);
    REQUIRE_VALUE(!launch_is_empty(shape));
    if (!launch_grid_fits(shape))
        REFUSE(CUDA_ERROR_INVALID_VALUE, function,
               "its grid is %u x %u x %u, and the limit is %d x %d x %d", shape->gridDimX,
               shape->gridDimY, shape->gridDimZ, MOST_GRID_X, MOST_GRID_Y_AND_Z, MOST_GRID_Y_AND_Z);
    if (!launch_block_fits(shape))
        REFUSE(CUDA_ERROR_INVALID_VALUE, function,
               "its block is %u x %u x %u, and the limit is %d threads, with %d in z",
               shape->blockDimX, shape->blockDimY, shape->blockDimZ, MOST_BLOCK_THREADS,
               MOST_BLOCK_Z);
    if (function->thread_bound && launch_threads(shape) > function->thread_bound)
        REFUSE(CUDA_ERROR_INVALID_VALUE, function,
               "its block has %zu threads, and its launch bounds allow %u", launch_threads(shape),
               function->thread_bound);
    if (launch_threads(shape) > function_most_threads(function))
        REFUSE(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, function,
               "its block has %zu threads, and there are registers for %u", launch_threads(shape),
               function_most_threads(function));
    if (shape->sharedMemBytes > function_most_dynamic_shared(function))
        REFUSE(CUDA_ERROR_INVALID_VALUE, function,
               "it asks for %u bytes of dynamic shared memory, and may have %zu",
               shape->sharedMemBytes, function_most_dynamic_shared(function));
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *shape, CUfunction function, void **arguments,
                          void **extra)
{
    DRIVER_ENTER();
    CUgraphNode captured;
    REQUIRE_VALUE(shape);
    CUstream stream = shape->hStream;
    TRY(launch_check(shape, function));
    TRY(stream_resolve(&stream));
    TRY(growth_prepare_launch(stream->context, function));
    TRY(stream_submit(shape->hStream, CU_GRAPH_NODE_TYPE_KERNEL, &captured));
    values_launch(function, arguments, extra, captured);
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned int grid_x, unsigned int grid_y,
                        unsigned int grid_z, unsigned int block_x, unsigned int block_y,
                        unsigned int block_z, unsigned int shared_bytes, CUstream stream,
                        void **arguments, void **extra)
{
    CUlaunchConfig shape = {grid_x,  grid_y,       grid_z, block_x, block_y,
                            block_z, shared_bytes, stream, NULL,    0};
    return cuLaunchKernelEx(&shape, function, arguments, extra);
}

/* Its blocks wait for each other, so all must be on the card at once. */
CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned int grid_x, unsigned int grid_y,
                                   unsigned int grid_z, unsigned int block_x, unsigned int block_y,
                                   unsigned int block_z, unsigned int shared_bytes, CUstream stream,
                                   void **arguments)
{
    DRIVER_ENTER();
    CUlaunchConfig shape = {grid_x,  grid_y,       grid_z, block_x, block_y,
                            block_z, shared_bytes, stream, NULL,    0};
    int room;
    TRY(launch_check(&shape, function));
    TRY(cuOccupancyMaxActiveBlocksPerMultiprocessor(&room, function, (int)launch_threads(&shape),
                                                    shared_bytes));
    room *= device_attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    size_t blocks = (size_t)grid_x * grid_y * grid_z;
    if (blocks > (size_t)room)
        REFUSE(CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE, function_describe(function),
               "it is cooperative with %zu blocks, and the card holds %d", blocks, room);
    return cuLaunchKernelEx(&shape, function, arguments, NULL);
}
