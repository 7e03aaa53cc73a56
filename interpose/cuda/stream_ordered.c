/* Hooks for stream-ordered allocation. */
#include "cuda/capacity.h"
#include "cuda/capture.h"
#include "cuda/frees.h"
#include "cuda/graphs.h"
#include "cuda/sampler.h"
#include "stack/stack.h"

static CUstream per_thread(CUstream stream)
{
    return stream ? stream : CU_STREAM_PER_THREAD;
}

/* The pool that a request will most likely use. The stream's device can differ from the context's,
 * and asking a stream for its device may spoil a capture. */
static struct driver_pool expected_pool(CUmemoryPool named)
{
    struct driver_pool pool = {named, NULL};

    if (named && driver_pool_locate(named, &pool.device))
        return pool;
    pool.device = current_device();
    if (!named && capacity_limits(pool.device)) {
        CUstreamCaptureMode mode = capture_relax();

        (void)DRIVER(cuDeviceGetMemPool, &pool.handle, pool.device->ordinal);
        capture_restore(mode);
    }
    return pool;
}

static struct driver_pool actual_pool(CUdeviceptr address, struct driver_pool expected)
{
    CUstreamCaptureMode mode = capture_relax();
    CUmemoryPool handle = NULL;
    CUdevice ordinal = NO_DEVICE;
    unsigned type = CU_MEMORYTYPE_DEVICE;
    const struct device *device;

    (void)DRIVER(cuPointerGetAttribute, &handle, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, address);
    if (!handle && !(handle = expected.handle) && expected.device)
        (void)DRIVER(cuDeviceGetMemPool, &handle, expected.device->ordinal);
    if (!driver_pool_locate(handle, &device)) {
        (void)DRIVER(cuPointerGetAttribute, &ordinal, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, address);
        (void)DRIVER(cuPointerGetAttribute, &type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address);
        device = device_at(ordinal) ? device_at(ordinal) : current_device();
        driver_pool_created((struct driver_pool){handle, device}, type == CU_MEMORYTYPE_HOST);
    }
    capture_restore(mode);
    return (struct driver_pool){handle, device ? device : current_device()};
}

static uint64_t growth_for(struct driver_pool pool, uint64_t size)
{
    return pool.handle && capacity_limits(pool.device) ? driver_pool_growth_for(pool, size) : size;
}

static CUresult allocated(CUresult result, const CUdeviceptr *address, size_t size,
                          struct driver_pool expected, CUstream stream)
{
    if (result != CUDA_SUCCESS) {
        driver_pools_refresh();
        return allocation_add(
            expected.device ? (struct attempt){expected.device, VRT_MEMORY_DEVICE, size}
                            : (struct attempt){current_device(), VRT_MEMORY_PINNED_HOST, size},
            result, 0);
    }
    if (*address) {
        driver_pool_add_block(actual_pool(*address, expected), *address,
                              (struct driver_block){0, stack_capture(), size, .stream = stream});
    }
    return result;
}

/* During a capture the call only adds a node, and the memory comes when the graph is launched. */
#define ALLOCATING(address, size, named_pool, stream, call)           \
    ({                                                                \
        struct driver_pool expected = expected_pool(named_pool);      \
        bool is_node = stream_is_capturing(stream);                   \
        uint64_t growth = is_node ? 0 : growth_for(expected, size);   \
        CUresult result = WITHIN_CAPACITY_OF(expected, growth, call); \
                                                                      \
        is_node ? graph_node_added(result, address)                   \
                : allocated(result, address, size, expected, stream); \
    })

static CUresult free_on_stream(__typeof__(cuMemFreeAsync) *real, CUdeviceptr address,
                               CUstream stream, CUstream meant)
{
    return stream_is_capturing(meant) ? real(address, stream)
                                      : FREEING(address, FREES_DEVICE, real(address, stream));
}

static CUresult pool_created(CUresult result, const CUmemoryPool *handle,
                             const CUmemPoolProps *properties)
{
    if (result != CUDA_SUCCESS)
        return result;

    /* Managed memory need not be on the card either. */
    bool on_device = cuda_location_is_card(properties->location) &&
                     properties->allocType != CU_MEM_ALLOCATION_TYPE_MANAGED;
    const struct device *device =
        on_device ? device_at(cuda_location_ordinal(properties->location)) : current_device();
    driver_pool_created((struct driver_pool){*handle, device}, !on_device);
    return result;
}

static CUresult destroy_pool(__typeof__(cuMemPoolDestroy) *real, CUmemoryPool handle)
{
    CUresult result = real(handle);

    if (result == CUDA_SUCCESS)
        driver_pool_destroyed(handle);
    return result;
}

/* A pool gives back what passes its release threshold whenever the program synchronizes. */
static CUresult may_have_shrunk(CUresult result)
{
    driver_pools_refresh();
    sample_current(sample_now_and_then);
    return result;
}

HOOK(cuMemAllocAsync, (CUdeviceptr * address, size_t size, CUstream stream),
     (address, size, stream), ALLOCATING(address, size, NULL, stream, real(address, size, stream)))

HOOK(cuMemAllocAsync_ptsz, (CUdeviceptr * address, size_t size, CUstream stream),
     (address, size, stream),
     ALLOCATING(address, size, NULL, per_thread(stream), real(address, size, stream)))

HOOK(cuMemAllocFromPoolAsync,
     (CUdeviceptr * address, size_t size, CUmemoryPool pool, CUstream stream),
     (address, size, pool, stream),
     ALLOCATING(address, size, pool, stream, real(address, size, pool, stream)))

HOOK(cuMemAllocFromPoolAsync_ptsz,
     (CUdeviceptr * address, size_t size, CUmemoryPool pool, CUstream stream),
     (address, size, pool, stream),
     ALLOCATING(address, size, pool, per_thread(stream), real(address, size, pool, stream)))

HOOK(cuMemFreeAsync, (CUdeviceptr address, CUstream stream), (address, stream),
     free_on_stream(real, address, stream, stream))

HOOK(cuMemFreeAsync_ptsz, (CUdeviceptr address, CUstream stream), (address, stream),
     free_on_stream(real, address, stream, per_thread(stream)))

HOOK(cuMemPoolCreate, (CUmemoryPool * pool, const CUmemPoolProps *properties), (pool, properties),
     pool_created(real(pool, properties), pool, properties))

HOOK(cuMemPoolDestroy, (CUmemoryPool pool), (pool), destroy_pool(real, pool))

HOOK(cuMemPoolTrimTo, (CUmemoryPool pool, size_t kept), (pool, kept),
     may_have_shrunk(real(pool, kept)))

HOOK(cuDeviceGraphMemTrim, (CUdevice ordinal), (ordinal), may_have_shrunk(real(ordinal)))

HOOK_PAIR(cuStreamSynchronize, _ptsz, (CUstream stream), (stream), may_have_shrunk(real(stream)))

HOOK(cuEventSynchronize, (CUevent event), (event), may_have_shrunk(real(event)))

HOOK(cuCtxSynchronize, (void), (), may_have_shrunk(real()))

HOOK(cuCtxSynchronize_v2, (CUcontext context), (context), may_have_shrunk(real(context)))
