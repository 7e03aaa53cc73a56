/* The rules that cuda.h gives for events, stream capture and graphs, and many threads at once. */
#include <pthread.h>

#include "abi/cuda_runtime.h"
#include "simulator/checks.h"

static void events_complete_late(void)
{
    CUevent event;
    int launches = 0, polls = 0;

    open_card();
    CUstream stream = new_stream(0);
    CHECK(cuEventCreate(&event, 0));
    CHECK(cuEventQuery(event));
    CHECK(cuEventRecord(event, stream));
    FAILS(cuEventQuery(event), NOT_READY);
    CHECK(cuStreamSynchronize(stream));
    CHECK(cuEventQuery(event));

    CHECK(cuEventRecord(event, stream));
    for (; cuEventQuery(event) == CUDA_ERROR_NOT_READY; launches++)
        CHECK(launch(NULL));
    CHECK(cuEventRecord(event, stream));
    while (cuEventQuery(event) == CUDA_ERROR_NOT_READY)
        polls++;
    REQUIRE(launches == 64 && polls == 31);
}

struct query {
    CUstreamCaptureMode thread_mode;
    CUmemoryPool pool;
    CUresult result;
};

static void *query_pool(void *argument)
{
    struct query *query = argument;
    cuuint64_t value;

    CHECK(cuThreadExchangeStreamCaptureMode(&query->thread_mode));
    query->result = cuMemPoolGetAttribute(query->pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &value);
    CHECK(cuThreadExchangeStreamCaptureMode(&query->thread_mode));
    return NULL;
}

static void unsafe_calls_invalidate_a_capture(void)
{
    /* By the capture's mode, then the caller's: global, thread-local, relaxed. */
    static const int from_same_thread[3][3] = {{1, 1, 0}, {1, 1, 0}, {0, 0, 0}};
    static const int from_other_thread[3][3] = {{1, 0, 0}, {0, 0, 0}, {0, 0, 0}};
    struct query query;
    pthread_t thread;
    CUgraph graph;

    open_card();
    CUstream stream = new_stream(0);
    CHECK(cuDeviceGetDefaultMemPool(&query.pool, 0));
    for (unsigned index = 0; index < 18; index++) {
        unsigned mode = index % 3, thread_mode = index / 3 % 3, is_other = index / 9;
        query.thread_mode = thread_mode;
        CHECK(cuStreamBeginCapture_v2(stream, mode));
        if (is_other)
            CHECK(pthread_create(&thread, NULL, query_pool, &query) || pthread_join(thread, NULL));
        else
            query_pool(&query);
        int is_broken = (is_other ? from_other_thread : from_same_thread)[mode][thread_mode];
        EQUALS(query.result, is_broken ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : 0);
        EQUALS(cuStreamEndCapture(stream, &graph),
               is_broken ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED : 0);
    }
}

static void an_event_draws_a_stream_into_a_capture(void)
{
    CUstreamCaptureStatus status;
    CUevent event;
    CUgraph graph;

    open_card();
    load_kernel();
    CUstream origin = new_stream(0), side = new_stream(CU_STREAM_NON_BLOCKING);
    CHECK(cuEventCreate(&event, 0));
    CHECK(cuStreamBeginCapture_v2(origin, CU_STREAM_CAPTURE_MODE_RELAXED));
    CHECK(cuEventRecord(event, origin));
    CHECK(cuStreamWaitEvent(side, event, 0));
    FAILS(cuStreamIsCapturing(NULL, &status), STREAM_CAPTURE_IMPLICIT);
    CHECK(cuStreamIsCapturing(side, &status));
    EQUALS(status, CU_STREAM_CAPTURE_STATUS_ACTIVE);
    FAILS(launch(NULL), STREAM_CAPTURE_IMPLICIT);
    FAILS(launch(side), STREAM_CAPTURE_INVALIDATED);
    FAILS(cuStreamEndCapture(origin, &graph), STREAM_CAPTURE_INVALIDATED);
    CHECK(launch(side));
}

static size_t graph_figure(CUgraphMem_attribute attribute)
{
    cuuint64_t value;

    CHECK(cuDeviceGetGraphMemAttribute(0, attribute, &value));
    return value;
}

static void a_captured_allocation_happens_at_launch(void)
{
    CUdeviceptr kept, temporary;
    CUgraph graph;
    CUgraphExec executable;

    open_card();
    CHECK(cuStreamBeginCapture_v2_ptsz(NULL, CU_STREAM_CAPTURE_MODE_GLOBAL));
    CHECK(cuMemAllocAsync_ptsz(&temporary, 64 * MIB, NULL));
    CHECK(cuMemFreeAsync_ptsz(temporary, NULL));
    CHECK(cuMemAllocAsync_ptsz(&kept, 32 * MIB, NULL));
    CHECK(cuStreamEndCapture(CU_STREAM_PER_THREAD, &graph));
    CHECK(cuGraphInstantiateWithFlags(&executable, graph, 0));
    CHECK(cuGraphDestroy(graph));
    HOLDS(0);

    CHECK(cuGraphLaunch(executable, NULL));
    EQUALS(graph_figure(CU_GRAPH_MEM_ATTR_USED_MEM_CURRENT), 32 * MIB);
    HOLDS(64 * MIB);
    FAILS(cuGraphLaunch(executable, NULL), INVALID_VALUE);
    CHECK(cuMemFreeAsync(kept, NULL));
    CHECK(cuGraphLaunch(executable, NULL));
    CHECK(cuStreamSynchronize(NULL));
    CHECK(cuGraphExecDestroy(executable));
    CHECK(cuDeviceGraphMemTrim(0));
    EQUALS(graph_figure(CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT), 32 * MIB);
    CHECK(cuMemFree_v2(kept));
    CHECK(cuDeviceGraphMemTrim(0));
    HOLDS(0);
}

static void a_node_can_be_freed_by_the_next_launch(void)
{
    CUgraphNodeParams parameters = {
        .type = CU_GRAPH_NODE_TYPE_MEM_ALLOC,
        .alloc = {.poolProps = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}},
                  .bytesize = 512 * MIB}};
    CUgraphNode node;
    CUgraph graph;
    CUgraphExec executable;

    open_card();
    CHECK(cuGraphCreate(&graph, 0));
    CHECK(cuGraphAddNode(&node, graph, NULL, 0, &parameters));
    CHECK(cuGraphInstantiateWithFlags(&executable, graph,
                                      CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH));
    CUdeviceptr obstacle = allocate(free_now() - 256 * MIB);
    FAILS(cuGraphLaunch(executable, NULL), OUT_OF_MEMORY);
    CHECK(cuMemFree_v2(obstacle));
    CHECK(cuGraphLaunch(executable, NULL));
    CHECK(cuGraphLaunch(executable, NULL));
    HOLDS(512 * MIB);
}

static CUgraph graph_of_empty_nodes(int count)
{
    CUgraph graph;
    CUgraphNode node;

    CHECK(cuGraphCreate(&graph, 0));
    while (count--)
        CHECK(cuGraphAddEmptyNode(&node, graph, NULL, 0));
    return graph;
}

static void only_a_graph_of_the_same_form_updates_another(void)
{
    CUgraphExecUpdateResultInfo outcome;
    CUgraphExec executable;

    open_card();
    CHECK(cuGraphInstantiateWithFlags(&executable, graph_of_empty_nodes(2), 0));
    FAILS(cuGraphExecUpdate_v2(executable, graph_of_empty_nodes(3), &outcome),
          GRAPH_EXEC_UPDATE_FAILURE);
    EQUALS(outcome.result, CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED);

    CUgraph same = graph_of_empty_nodes(2);
    CHECK(cuGraphExecUpdate_v2(executable, same, &outcome));
    EQUALS(outcome.result, CU_GRAPH_EXEC_UPDATE_SUCCESS);
    CHECK(cuGraphDestroy(same));
    CHECK(cuGraphLaunch(executable, NULL));
}

static void a_per_thread_launch_is_captured(void)
{
    const CUlaunchConfig shape = {1, 1, 1, 1, 1, 1, .hStream = NULL};
    CUgraph graph;
    size_t nodes;

    open_card();
    load_kernel();
    CHECK(cuStreamBeginCapture_v2_ptsz(NULL, CU_STREAM_CAPTURE_MODE_GLOBAL));
    CHECK(cuLaunchKernelEx_ptsz(&shape, kernel, NULL, NULL));
    CHECK(cuStreamEndCapture_ptsz(NULL, &graph));
    CHECK(cuGraphGetNodes(graph, NULL, &nodes));
    REQUIRE(nodes == 1);
}

static void loading_a_module_writes_its_logs(void)
{
    CUjit_option names[] = {CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, CU_JIT_ERROR_LOG_BUFFER,
                            CU_JIT_WALL_TIME};
    char log[] = "unwritten";
    void *values[] = {(void *)sizeof log, log, log};
    CUmodule module;

    open_card();
    CHECK(cuModuleLoadDataEx(&module, "// PTX", 3, names, values));
    REQUIRE(!values[0] && !*log && !values[2]);
}

static void the_runtime_recovers_from_a_failure_and_a_reset(void)
{
    struct cudaDeviceProp properties;
    void *pointer;
    int device;

    CHECK(cudaGetDeviceProperties(&properties, 1));
    REQUIRE(properties.totalGlobalMem == CAPACITY && properties.multiProcessorCount == 40);
    REQUIRE(cudaSetDevice(2) == cudaErrorInvalidDevice);
    CHECK(cudaSetDevice(1));
    REQUIRE(cudaMalloc(&pointer, CAPACITY) == cudaErrorMemoryAllocation);
    CHECK(cudaMalloc(&pointer, 10 * MIB));
    REQUIRE(cudaGetLastError() == cudaErrorMemoryAllocation);
    CHECK(cudaGetLastError());
    CHECK(cudaDeviceReset());
    CHECK(cudaGetDevice(&device));
    CHECK(cudaMalloc(&pointer, 4 * MIB));
    REQUIRE(device == 1 && used() == 4 * MIB);
}

static void *churn(void *unused)
{
    cudaStream_t stream;
    cudaEvent_t event;

    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaEventCreate(&event));
    for (size_t round = 1; round <= 200; round++) {
        void *plain, *pooled;
        size_t back;
        CHECK(cudaMalloc(&plain, round * 10000));
        CHECK(cudaMallocAsync(&pooled, round * 10000, stream));
        CHECK(cudaMemcpy(plain, &round, sizeof round, cudaMemcpyHostToDevice));
        CHECK(launch(stream));
        CHECK(cudaEventRecord(event, stream));
        CHECK(cudaMemcpy(&back, plain, sizeof back, cudaMemcpyDeviceToHost));
        REQUIRE(back == round && cudaEventQuery(event) == cudaSuccess);
        CHECK(cudaFreeAsync(pooled, stream));
        CHECK(cudaFree(plain));
    }
    return unused;
}

static void sixteen_threads_leave_nothing_behind(void)
{
    pthread_t threads[16];

    for (size_t index = 0; index < 16; index++)
        CHECK(pthread_create(&threads[index], NULL, churn, NULL));
    for (size_t index = 0; index < 16; index++)
        CHECK(pthread_join(threads[index], NULL));
    CHECK(cudaDeviceSynchronize());
    HOLDS(0);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(events_complete_late),
        PORTABLE_SCENARIO(unsafe_calls_invalidate_a_capture),
        PORTABLE_SCENARIO(an_event_draws_a_stream_into_a_capture),
        PORTABLE_SCENARIO(a_captured_allocation_happens_at_launch),
        PORTABLE_SCENARIO(a_node_can_be_freed_by_the_next_launch),
        PORTABLE_SCENARIO(only_a_graph_of_the_same_form_updates_another),
        PORTABLE_SCENARIO(a_per_thread_launch_is_captured),
        SCENARIO(loading_a_module_writes_its_logs),
        SCENARIO(the_runtime_recovers_from_a_failure_and_a_reset),
        SCENARIO(sixteen_threads_leave_nothing_behind),
        {0},
    };
    (void)argc;
    return run_scenario(scenarios, argv);
}
