/* Stream capture, with the rules of cuThreadExchangeStreamCaptureMode for calls that are unsafe
 * while it lasts. */
#include <pthread.h>
#include <stdlib.h>

#include "driver/context.h"
#include "driver/graph.h"

struct capture {
    uint64_t id;
    CUstreamCaptureMode mode;
    pthread_t thread;
    bool invalidated;
    CUgraph graph;
    bool owns_graph;
    CUstream origin;
    LIST_HEAD(, CUstream_st) streams;
    LIST_ENTRY(capture) link;
};

static LIST_HEAD(, capture) captures;
static uint64_t last_id;
static _Thread_local CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

#define EACH_CAPTURE(each) \
    for (struct capture * (each) = LIST_FIRST(&captures); each; (each) = LIST_NEXT(each, link))

CUresult capture_invalidate(struct capture *capture, CUresult reason)
{
    capture->invalidated = true;
    return reason;
}

static bool restricts_this_thread(const struct capture *capture)
{
    if (thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED)
        return false;
    if (pthread_equal(capture->thread, pthread_self()))
        return capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED;
    return capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
           thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
}

CUresult capture_check_unsafe_call(void)
{
    CUresult result = CUDA_SUCCESS;
    EACH_CAPTURE(capture)
    {
        if (restricts_this_thread(capture))
            result = capture_invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    }
    return result;
}

CUresult capture_check_context_wait(CUcontext context)
{
    CUresult result = CUDA_SUCCESS;
    EACH_CAPTURE(capture)
    {
        if (capture->origin->context == context)
            result = capture_invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    }
    return result;
}

/* The legacy stream waits for every blocking stream of its context. */
static struct capture *capture_blocking(CUstream stream)
{
    if (stream != &stream->context->legacy_stream)
        return NULL;
    EACH_CAPTURE(capture)
    {
        for (CUstream member = LIST_FIRST(&capture->streams); member;
             member = LIST_NEXT(member, capture_link)) {
            if (member->context == stream->context && !(member->flags & CU_STREAM_NON_BLOCKING))
                return capture;
        }
    }
    return NULL;
}

CUresult capture_check_legacy_use(CUstream stream)
{
    struct capture *capture = capture_blocking(stream);
    return capture ? capture_invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT) : CUDA_SUCCESS;
}

uint64_t capture_id(const struct capture *capture)
{
    return capture->id;
}

struct capture *capture_find(uint64_t id)
{
    EACH_CAPTURE(capture)
    {
        if (capture->id == id)
            return capture;
    }
    return NULL;
}

CUresult capture_add_node(CUstream stream, CUgraphNodeType type, CUgraphNode *node)
{
    REQUIRE(!stream->capture->invalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    stream->last_node = graph_add_node(stream->capture->graph, type);
    *node = stream->last_node;
    return CUDA_SUCCESS;
}

CUresult capture_join(CUstream stream, struct capture *capture)
{
    if (stream->capture == capture)
        return CUDA_SUCCESS;
    if (stream->capture)
        return capture_invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_MERGE);
    if (stream == &stream->context->legacy_stream)
        return capture_invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    stream->capture = capture;
    stream->last_node = NULL;
    LIST_INSERT_HEAD(&capture->streams, stream, capture_link);
    return CUDA_SUCCESS;
}

static void remove_stream(CUstream stream)
{
    LIST_REMOVE(stream, capture_link);
    stream->capture = NULL;
}

/* Returns the graph, unless it is discarded. */
static CUgraph end_capture(struct capture *capture, bool discard)
{
    CUgraph graph = capture->graph;
    while (!LIST_EMPTY(&capture->streams))
        remove_stream(LIST_FIRST(&capture->streams));
    LIST_REMOVE(capture, link);
    if (discard && capture->owns_graph)
        cuGraphDestroy(graph);
    free(capture);
    return discard ? NULL : graph;
}

void capture_leave(CUstream stream)
{
    if (stream == stream->capture->origin)
        end_capture(stream->capture, true);
    else
        remove_stream(stream);
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    DRIVER_ENTER();
    REQUIRE_VALUE(mode && *mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
    CUstreamCaptureMode previous = thread_mode;
    thread_mode = *mode;
    *mode = previous;
    return CUDA_SUCCESS;
}

static CUresult begin_capture(CUstream stream, CUgraph graph, CUstreamCaptureMode mode)
{
    DRIVER_ENTER();
    bool owns_graph = !graph;
    REQUIRE_VALUE(mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
    TRY(stream_resolve(&stream));
    REQUIRE(stream != &stream->context->legacy_stream, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    REQUIRE(!stream->capture, CUDA_ERROR_ILLEGAL_STATE);
    if (owns_graph)
        TRY(cuGraphCreate(&graph, 0));
    struct capture *capture = zeroed(sizeof *capture);
    *capture = (struct capture){.id = ++last_id,
                                .mode = mode,
                                .thread = pthread_self(),
                                .graph = graph,
                                .owns_graph = owns_graph,
                                .origin = stream};
    LIST_INSERT_HEAD(&captures, capture, link);
    return capture_join(stream, capture);
}

CUresult cuStreamBeginCapture_v2(CUstream stream, CUstreamCaptureMode mode)
{
    return begin_capture(stream, NULL, mode);
}

CUresult cuStreamBeginCaptureToGraph(CUstream stream, CUgraph graph,
                                     UNUSED const CUgraphNode *dependencies,
                                     UNUSED const CUgraphEdgeData *edges, UNUSED size_t count,
                                     CUstreamCaptureMode mode)
{
    size_t nodes;
    TRY(cuGraphGetNodes(graph, NULL, &nodes));
    return begin_capture(stream, graph, mode);
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph)
{
    DRIVER_ENTER();
    REQUIRE_VALUE(graph);
    *graph = NULL;
    TRY(stream_resolve(&stream));
    struct capture *capture = stream->capture;
    REQUIRE(capture, CUDA_ERROR_ILLEGAL_STATE);
    if (stream != capture->origin)
        return capture_invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
    if (capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED &&
        !pthread_equal(capture->thread, pthread_self()))
        return capture_invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
    *graph = end_capture(capture, capture->invalidated);
    return *graph ? CUDA_SUCCESS : CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
}

CUresult cuStreamGetCaptureInfo_v3(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id,
                                   CUgraph *graph, const CUgraphNode **dependencies,
                                   const CUgraphEdgeData **edges, size_t *dependency_count)
{
    static const uint64_t default_edge;
    DRIVER_ENTER();
    REQUIRE_VALUE(status);
    TRY(stream_resolve(&stream));
    REQUIRE(!capture_blocking(stream), CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    const struct capture *capture = stream->capture;
    *status = CU_STREAM_CAPTURE_STATUS_NONE;
    if (capture) {
        *status = capture->invalidated ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                       : CU_STREAM_CAPTURE_STATUS_ACTIVE;
    }
    if (id)
        *id = capture ? capture->id : 0;
    if (graph)
        *graph = capture ? capture->graph : NULL;
    if (dependencies)
        *dependencies = &stream->last_node;
    if (edges)
        *edges = (const CUgraphEdgeData *)&default_edge;
    if (dependency_count)
        *dependency_count = capture && stream->last_node;
    return CUDA_SUCCESS;
}

CUresult cuStreamGetCaptureInfo_v2(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id,
                                   CUgraph *graph, const CUgraphNode **dependencies,
                                   size_t *dependency_count)
{
    return cuStreamGetCaptureInfo_v3(stream, status, id, graph, dependencies, NULL,
                                     dependency_count);
}

CUresult cuStreamGetCaptureInfo(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id)
{
    return cuStreamGetCaptureInfo_v2(stream, status, id, NULL, NULL, NULL);
}

/* A new node follows all earlier ones in any case. */
CUresult cuStreamUpdateCaptureDependencies_v2(CUstream stream, CUgraphNode *dependencies,
                                              UNUSED const CUgraphEdgeData *edges, size_t count,
                                              UNUSED unsigned int flags)
{
    DRIVER_ENTER();
    TRY(stream_resolve(&stream));
    REQUIRE(stream->capture, CUDA_ERROR_ILLEGAL_STATE);
    REQUIRE_VALUE(dependencies || count == 0);
    if (count)
        stream->last_node = dependencies[count - 1];
    return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status)
{
    return cuStreamGetCaptureInfo(stream, status, NULL);
}
