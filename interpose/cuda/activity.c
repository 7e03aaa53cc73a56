/* Hooks for what holds no memory, but says how far a trace can be trusted: whether kernels ran, and
 * where a program read values that a simulated GPU never computed. */
#include "cuda/sampler.h"
#include "stack/stack.h"
#include "support/table.h"
#include "writer/recorder.h"

#define MOST_READBACK_SITES 4096

static PER_PROCESS struct table readback_stacks;

static CUresult launched(CUresult result)
{
    if (result == CUDA_SUCCESS) {
        recorder_count_launch();
        sample_after_launch();
    }
    return result;
}

static CUresult read_back(CUresult result, size_t size)
{
    const struct device *device =
        result == CUDA_SUCCESS && driver_simulated_gpu() ? current_device() : NULL;

    if (!device)
        return result;

    const uint64_t use = driver_simulated_read_use(), stack = stack_capture();
    const uint64_t key = use << 32 | stack;
    recorder_lock();
    if (readback_stacks.count < MOST_READBACK_SITES && !table_find(&readback_stacks, key) &&
        table_add(&readback_stacks, key, 0))
        record_locked(
            &(struct vrt_record){VRT_READBACK, .readback = {device->id, stack, size, use}});
    recorder_unlock();
    return result;
}

#define SHAPE_PARAMETERS                                                                    \
    CUfunction kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, \
        unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream
#define SHAPE kernel, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, stream

HOOK_PAIR(cuLaunchKernel, _ptsz, (SHAPE_PARAMETERS, void **values, void **extra),
          (SHAPE, values, extra), launched(real(SHAPE, values, extra)))

HOOK_PAIR(cuLaunchCooperativeKernel, _ptsz, (SHAPE_PARAMETERS, void **values), (SHAPE, values),
          launched(real(SHAPE, values)))

HOOK_PAIR(cuLaunchKernelEx, _ptsz,
          (const CUlaunchConfig *shape, CUfunction kernel, void **values, void **extra),
          (shape, kernel, values, extra), launched(real(shape, kernel, values, extra)))

HOOK_PAIR(cuMemcpyDtoH_v2, _ptds, (void *to, CUdeviceptr from, size_t size), (to, from, size),
          read_back(real(to, from, size), size))

HOOK_PAIR(cuMemcpyDtoHAsync_v2, _ptsz, (void *to, CUdeviceptr from, size_t size, CUstream stream),
          (to, from, size, stream), read_back(real(to, from, size, stream), size))
