/* Stream-ordered and graph memory. Each moment is named with the driver's own figures for it. */
#include <pthread.h>

#include "scenario.h"

static CUstream stream;

static void moment_with(const char *name, uint64_t used, uint64_t reserved)
{
    moment(name);
    printf("%s\t%llu\t%llu\n", name, (unsigned long long)used, (unsigned long long)reserved);
}

static void pool_moment(const char *name, CUmemoryPool pool)
{
    uint64_t used;
    uint64_t reserved;

    CHECK(cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &used));
    CHECK(cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &reserved));
    moment_with(name, used, reserved);
}

static void graph_moment(const char *name, uint64_t used)
{
    uint64_t reserved;

    CHECK(cuDeviceGetGraphMemAttribute(0, CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT, &reserved));
    moment_with(name, used, reserved);
}

static void open_stream(void)
{
    open_device(0);
    CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
}

static void default_pool(void)
{
    CUdeviceptr first;
    CUdeviceptr second;
    CUmemoryPool pool;

    open_stream();
    CHECK(cuDeviceGetMemPool(&pool, 0));
    CHECK(cuMemAllocAsync(&first, 100 * MIB, stream));
    CHECK(cuMemAllocAsync_ptsz(&second, 20 * MIB, NULL));
    pool_moment("two blocks", pool);
    CHECK(cuMemFreeAsync(first, stream));
    pool_moment("freed", pool);
    CHECK(cuStreamSynchronize(stream));
    pool_moment("synchronized", pool);
    CHECK(cuMemFree_v2(second));
    CHECK(cuCtxSynchronize());
    pool_moment("empty", pool);
}

static void own_pool(void)
{
    const CUmemPoolProps properties = {CU_MEM_ALLOCATION_TYPE_PINNED,
                                       .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
    uint64_t keep_all = UINT64_MAX;
    CUdeviceptr address;
    CUmemoryPool pool;

    open_stream();
    CHECK(cuMemPoolCreate(&pool, &properties));
    CHECK(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keep_all));
    CHECK(cuMemAllocFromPoolAsync(&address, 200 * MIB, pool, stream));
    CHECK(cuMemFreeAsync(address, stream));
    CHECK(cuStreamSynchronize(stream));
    pool_moment("kept", pool);
    CHECK(cuMemPoolTrimTo(pool, 0));
    pool_moment("trimmed", pool);
    CHECK(cuDeviceSetMemPool(0, pool));
    CHECK(cuMemAllocAsync(&address, 64 * MIB, stream));
    pool_moment("made current", pool);
    CHECK(cuMemPoolDestroy(pool));
    CHECK(cuMemFreeAsync(address, stream));
    moment_with("destroyed", 0, 0);
}

static void graph_launches(void)
{
    CUdeviceptr scratch;
    CUdeviceptr result;
    CUgraphExec executable;
    CUgraph graph;

    open_stream();
    CHECK(cuStreamBeginCapture_v2(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    CHECK(cuMemAllocAsync(&scratch, 64 * MIB, stream)); /* mark: scratch */
    CHECK(cuMemAllocAsync(&result, 32 * MIB, stream));  /* mark: result */
    CHECK(cuMemFreeAsync(scratch, stream));
    CHECK(cuStreamEndCapture(stream, &graph));
    CHECK(cuGraphInstantiateWithFlags(&executable, graph,
                                      CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH));
    graph_moment("instantiated", 0);
    for (int launch = 0; launch < 3; launch++)
        CHECK(cuGraphLaunch(executable, stream));
    graph_moment("launched", 32 * MIB);
    CHECK(cuMemFreeAsync(result, stream));
    CHECK(cuStreamSynchronize(stream));
    CHECK(cuGraphExecDestroy(executable));
    CHECK(cuDeviceGraphMemTrim(0));
    graph_moment("trimmed", 0);
}

/* All of this is allowed in relaxed mode, and makes the tracer want to ask the driver things. */
static void *allocate_beside_capture(void *context)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    CUdeviceptr address;
    CUstream other;

    CHECK(cuCtxSetCurrent(context));
    CHECK(cuThreadExchangeStreamCaptureMode(&mode));
    CHECK(cuStreamCreate(&other, CU_STREAM_NON_BLOCKING));
    CHECK(cuMemAllocAsync(&address, 8 * MIB, other));
    REQUIRE(cuMemAlloc_v2(&address, MIB << 20) == CUDA_ERROR_OUT_OF_MEMORY);
    return NULL;
}

static void capture_is_left_alone(void)
{
    CUcontext context = open_device(0);
    CUdeviceptr address;
    pthread_t thread;
    CUgraph graph;

    open_stream();
    CHECK(cuMemAllocAsync(&address, MIB, stream));
    CHECK(cuStreamBeginCapture_v2(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    CHECK(pthread_create(&thread, NULL, allocate_beside_capture, context));
    CHECK(pthread_join(thread, NULL));
    /* Even when it fails, this makes the tracer ask about every pool. */
    (void)cuDeviceGraphMemTrim(-1);
    CHECK(cuMemAllocAsync(&address, MIB, stream));
    CHECK(cuStreamEndCapture(stream, &graph));
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"default", default_pool},
        {"own", own_pool},
        {"graph", graph_launches},
        {"capture", capture_is_left_alone},
        {0},
    };

    (void)argc;
    return run_scenario(scenarios, argv);
}
