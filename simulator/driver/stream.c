#include <stdlib.h>
#include <string.h>

#include "driver/graph.h"
#include "driver/growth.h"

enum {
    /* The host runs this many pieces of work ahead of the device. */
    QUEUE_DEPTH = 64,
    /* With nothing new submitted, this many unanswered polls let the device catch up. */
    PATIENCE = 32,
    HIGHEST_PRIORITY = -5,
};

static uint64_t submitted, completed;
static unsigned polls;
static uint64_t last_stream_id;

void timeline_finish(uint64_t ticket)
{
    completed = larger(completed, ticket);
}

void timeline_finish_all(void)
{
    completed = submitted;
}

bool timeline_poll(uint64_t ticket)
{
    if (ticket > completed && (ticket + QUEUE_DEPTH <= submitted || ++polls >= PATIENCE))
        completed = ticket;
    return ticket <= completed;
}

static CUresult per_thread_stream(CUcontext context, CUstream *stream)
{
    static _Thread_local CUstream streams[SIMULATOR_MOST_GPUS];
    CUstream *own = &streams[context->device];
    if (!*own)
        TRY(cuStreamCreate(own, CU_STREAM_DEFAULT));
    (*own)->context = context;
    *stream = *own;
    return CUDA_SUCCESS;
}

CUresult stream_resolve(CUstream *stream)
{
    if (object_is(OBJECT_STREAM, *stream))
        return CUDA_SUCCESS;
    CUcontext context;
    TRY(context_current(&context));
    /* The default stream may have been resolved already. */
    REQUIRE(!*stream || *stream == CU_STREAM_LEGACY || *stream == CU_STREAM_PER_THREAD ||
                *stream == &context->legacy_stream,
            CUDA_ERROR_INVALID_HANDLE);
    if (*stream == CU_STREAM_PER_THREAD)
        return per_thread_stream(context, stream);
    *stream = &context->legacy_stream;
    return CUDA_SUCCESS;
}

CUresult stream_submit(CUstream stream, CUgraphNodeType type, CUgraphNode *captured)
{
    *captured = NULL;
    TRY(stream_resolve(&stream));
    if (stream->capture)
        return capture_add_node(stream, type, captured);
    TRY(capture_check_legacy_use(stream));
    stream->last_ticket = ++submitted;
    polls = 0;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetStreamPriorityRange(int *lowest, int *highest)
{
    CONTEXT_ENTER(context);
    if (lowest)
        *lowest = 0;
    if (highest)
        *highest = HIGHEST_PRIORITY;
    return CUDA_SUCCESS;
}

CUresult cuStreamCreateWithPriority(CUstream *stream, unsigned int flags, int priority)
{
    CONTEXT_ENTER(context);
    REQUIRE_VALUE(stream && flags <= CU_STREAM_NON_BLOCKING);
    TRY(growth_need_page(context));
    priority = priority > 0 ? 0 : priority;
    *stream = object_new(OBJECT_STREAM, sizeof **stream);
    **stream = (struct CUstream_st){
        .context = context,
        .flags = flags,
        .priority = priority < HIGHEST_PRIORITY ? HIGHEST_PRIORITY : priority,
        .id = ++last_stream_id,
    };
    return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *stream, unsigned int flags)
{
    return cuStreamCreateWithPriority(stream, flags, 0);
}

CUresult cuStreamDestroy_v2(CUstream stream)
{
    DRIVER_ENTER();
    REQUIRE(object_is(OBJECT_STREAM, stream), CUDA_ERROR_INVALID_HANDLE);
    if (stream->capture)
        capture_leave(stream);
    object_delete(OBJECT_STREAM, stream);
    return CUDA_SUCCESS;
}

#define STREAM_GETTER(name, pointer_type, member)      \
    CUresult name(CUstream stream, pointer_type value) \
    {                                                  \
        DRIVER_ENTER();                                \
        REQUIRE_VALUE(value);                          \
        TRY(stream_resolve(&stream));                  \
        *value = stream->member;                       \
        return CUDA_SUCCESS;                           \
    }

STREAM_GETTER(cuStreamGetFlags, unsigned int *, flags)
STREAM_GETTER(cuStreamGetPriority, int *, priority)
STREAM_GETTER(cuStreamGetId, unsigned long long *, id)
STREAM_GETTER(cuStreamGetCtx, CUcontext *, context)
STREAM_GETTER(cuStreamGetDevice, CUdevice *, context->device)

CUresult cuStreamGetCtx_v2(CUstream stream, CUcontext *context, CUgreenCtx *green_context)
{
    if (green_context)
        *green_context = NULL;
    return cuStreamGetCtx(stream, context);
}

CUresult cuStreamSetAttribute(CUstream stream, CUstreamAttrID attribute,
                              const CUstreamAttrValue *value)
{
    DRIVER_ENTER();
    REQUIRE_VALUE(value && attribute < STREAM_ATTRIBUTES);
    TRY(stream_resolve(&stream));
    memcpy(stream->attributes[attribute], value, ATTRIBUTE_BYTES);
    return CUDA_SUCCESS;
}

CUresult cuStreamGetAttribute(CUstream stream, CUstreamAttrID attribute, CUstreamAttrValue *value)
{
    DRIVER_ENTER();
    REQUIRE_VALUE(value && attribute < STREAM_ATTRIBUTES);
    TRY(stream_resolve(&stream));
    memcpy(value, stream->attributes[attribute], ATTRIBUTE_BYTES);
    return CUDA_SUCCESS;
}

static CUresult resolve_for_waiting(CUstream *stream)
{
    TRY(stream_resolve(stream));
    if ((*stream)->capture)
        return capture_invalidate((*stream)->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    TRY(capture_check_legacy_use(*stream));
    return capture_check_unsafe_call();
}

CUresult cuStreamQuery(CUstream stream)
{
    DRIVER_ENTER();
    TRY(resolve_for_waiting(&stream));
    return timeline_poll(stream->last_ticket) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuStreamSynchronize(CUstream stream)
{
    DRIVER_ENTER();
    TRY(resolve_for_waiting(&stream));
    timeline_finish(stream->last_ticket);
    pools_release_excess();
    return CUDA_SUCCESS;
}

/* The function runs at once, so all that came before it has to be complete. */
CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *data)
{
    DRIVER_ENTER();
    CUgraphNode captured;
    REQUIRE_VALUE(function);
    TRY(stream_submit(stream, CU_GRAPH_NODE_TYPE_HOST, &captured));
    if (captured) {
        captured->function = function;
        captured->data = data;
    } else {
        timeline_finish_all();
        driver_defer(function, data);
    }
    return CUDA_SUCCESS;
}

CUresult cuStreamAddCallback(CUstream stream, CUstreamCallback callback, void *data,
                             unsigned int flags)
{
    REQUIRE_VALUE(callback && flags == 0);
    TRY(cuStreamSynchronize(stream));
    callback(stream, CUDA_SUCCESS, data);
    return CUDA_SUCCESS;
}
