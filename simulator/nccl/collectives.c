/* A collective is one kernel launch. A small one also passes its values and waits for the other
 * ranks, since programs exchange sizes and pickled objects that way, and build barriers from it. */
#include <stdlib.h>

#include "nccl/communicator.h"

struct collective {
    const void *from;
    void *to;
    size_t count; /* Of the elements that one rank sends to another. */
    ncclDataType_t type;
    bool sends_slices; /* Each rank gets its own part of `from`. */
    enum { CONCATENATE, REDUCE, COPY_FROM_ROOT } combination;
    ncclRedOp_t reduction;
    int root;
    bool only_root_receives;
};

struct pending_receive {
    ncclComm_t communicator;
    int peer;
    void *to;
    size_t size;
};

static _Thread_local unsigned group_depth;
static _Thread_local struct pending_receive *pending;
static _Thread_local size_t pending_count;

static size_t element_size(ncclDataType_t type)
{
    static const unsigned char sizes[] = {
        [ncclInt8] = 1,    [ncclUint8] = 1,   [ncclInt32] = 4,   [ncclUint32] = 4,
        [ncclInt64] = 8,   [ncclUint64] = 8,  [ncclFloat16] = 2, [ncclFloat32] = 4,
        [ncclFloat64] = 8, [ncclBfloat16] = 2};
    return type < COUNT_OF(sizes) ? sizes[type] : 1;
}

static long double combine(long double total, long double value, ncclRedOp_t reduction)
{
    if (reduction == ncclMax)
        return total > value ? total : value;
    if (reduction == ncclMin)
        return total < value ? total : value;
    return reduction == ncclProd ? total * value : total + value;
}

/* Leaves the result in the first rank's part. Narrow floating-point types keep that rank's values.
 */
static void reduce(void *parts, const struct collective *call, int rank_count)
{
#define REDUCE_AS(constant, type)                                                      \
    case constant:                                                                     \
        for (size_t index = 0; index < call->count; index++) {                         \
            __typeof__(type) *values = (__typeof__(type) *)parts + index;              \
            long double total = *values;                                               \
            for (int rank = 1; rank < rank_count; rank++)                              \
                total = combine(total, values[rank * call->count], call->reduction);   \
            *values = (type)(call->reduction == ncclAvg ? total / rank_count : total); \
        }                                                                              \
        break

    switch (call->type) {
        REDUCE_AS(ncclInt8, int8_t);
        REDUCE_AS(ncclUint8, uint8_t);
        REDUCE_AS(ncclInt32, int32_t);
        REDUCE_AS(ncclUint32, uint32_t);
        REDUCE_AS(ncclInt64, int64_t);
        REDUCE_AS(ncclUint64, uint64_t);
        REDUCE_AS(ncclFloat32, float);
        REDUCE_AS(ncclFloat64, double);
    default:
        break;
    }
}

static bool passes_values(ncclComm_t communicator, size_t size, cudaStream_t stream)
{
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    driver.cuStreamIsCapturing(stream, &capture);
    return size <= LARGEST_MESSAGE && !capture && mailbox_is_usable(&communicator->mailbox);
}

static ncclResult_t send_values(ncclComm_t communicator, int peer, const void *from, size_t size)
{
    unsigned char message[LARGEST_MESSAGE];
    services->read_values(message, (CUdeviceptr)from, size);
    return mailbox_send(&communicator->mailbox, peer, message, size);
}

static void deliver(const struct collective *call, const struct mailbox *mailbox, char *parts,
                    size_t size)
{
    if (call->only_root_receives && mailbox->rank != call->root)
        return;
    if (call->combination == REDUCE)
        reduce(parts, call, mailbox->rank_count);
    else if (call->combination == COPY_FROM_ROOT)
        parts += call->root * size;
    else
        size *= mailbox->rank_count;
    services->write_values((CUdeviceptr)call->to, parts, size);
}

static ncclResult_t run(const struct collective *call, ncclComm_t communicator, cudaStream_t stream)
{
    REQUIRE_ARGUMENT(communicator && call->root >= 0 &&
                     call->root < communicator->mailbox.rank_count);
    struct mailbox *mailbox = &communicator->mailbox;
    size_t size = saturating_product(call->count, element_size(call->type));
    if (!passes_values(communicator, size, stream))
        return from_cuda(client_launch(stream));

    bool has_values = call->combination != COPY_FROM_ROOT || mailbox->rank == call->root;
    for (int peer = 0; peer < mailbox->rank_count; peer++) {
        const char *from = (const char *)call->from + (call->sends_slices ? peer * size : 0);
        TRY(send_values(communicator, peer, from, has_values ? size : 0));
    }
    char *parts = zeroed(size * mailbox->rank_count);
    ncclResult_t result = from_cuda(client_launch(stream));
    for (int peer = 0; peer < mailbox->rank_count && !result; peer++)
        result = mailbox_receive(mailbox, peer, parts + peer * size, size);
    if (!result)
        deliver(call, mailbox, parts, size);
    free(parts);
    return result;
}

#define BUFFERS const void *from, void *to, size_t count, ncclDataType_t type
#define QUEUE ncclComm_t communicator, cudaStream_t stream
#define RUN(...)                                                                                 \
    run(&(struct collective){.from = from, .to = to, .count = count, .type = type, __VA_ARGS__}, \
        communicator, stream)

ncclResult_t ncclAllReduce(BUFFERS, ncclRedOp_t reduction, QUEUE)
{
    return RUN(.combination = REDUCE, .reduction = reduction);
}

ncclResult_t ncclReduce(BUFFERS, ncclRedOp_t reduction, int root, QUEUE)
{
    return RUN(.combination = REDUCE, .reduction = reduction, .root = root,
               .only_root_receives = true);
}

ncclResult_t ncclReduceScatter(BUFFERS, ncclRedOp_t reduction, QUEUE)
{
    return RUN(.combination = REDUCE, .reduction = reduction, .sends_slices = true);
}

ncclResult_t ncclAllGather(BUFFERS, QUEUE)
{
    return RUN(.combination = CONCATENATE);
}

ncclResult_t ncclGather(BUFFERS, int root, QUEUE)
{
    return RUN(.combination = CONCATENATE, .root = root, .only_root_receives = true);
}

ncclResult_t ncclAlltoAll(BUFFERS, QUEUE)
{
    return RUN(.combination = CONCATENATE, .sends_slices = true);
}

ncclResult_t ncclBroadcast(BUFFERS, int root, QUEUE)
{
    return RUN(.combination = COPY_FROM_ROOT, .root = root);
}

ncclResult_t ncclBcast(void *buffer, size_t count, ncclDataType_t type, int root, QUEUE)
{
    return ncclBroadcast(buffer, buffer, count, type, root, communicator, stream);
}

ncclResult_t ncclSend(const void *from, size_t count, ncclDataType_t type, int peer, QUEUE)
{
    REQUIRE_ARGUMENT(communicator && peer >= 0 && peer < communicator->mailbox.rank_count);
    size_t size = saturating_product(count, element_size(type));
    if (passes_values(communicator, size, stream))
        TRY(send_values(communicator, peer, from, size));
    return from_cuda(client_launch(stream));
}

/* A group's receives wait for its end, since the sends that they answer may come after them. */
ncclResult_t ncclRecv(void *to, size_t count, ncclDataType_t type, int peer, QUEUE)
{
    REQUIRE_ARGUMENT(communicator && peer >= 0 && peer < communicator->mailbox.rank_count);
    size_t size = saturating_product(count, element_size(type));
    TRY(from_cuda(client_launch(stream)));
    if (!passes_values(communicator, size, stream))
        return ncclSuccess;
    ncclGroupStart();
    pending = resized(pending, (pending_count + 1) * sizeof *pending);
    pending[pending_count++] = (struct pending_receive){communicator, peer, to, size};
    return ncclGroupEnd();
}

bool group_is_open(void)
{
    return group_depth > 0;
}

ncclResult_t ncclGroupStart(void)
{
    group_depth++;
    return ncclSuccess;
}

ncclResult_t ncclGroupEnd(void)
{
    REQUIRE(group_depth, ncclInvalidUsage);
    if (--group_depth > 0)
        return ncclSuccess;
    ncclResult_t result = ncclSuccess;
    for (size_t index = 0; index < pending_count && !result; index++) {
        const struct pending_receive *receive = &pending[index];
        unsigned char message[LARGEST_MESSAGE];
        result =
            mailbox_receive(&receive->communicator->mailbox, receive->peer, message, receive->size);
        if (!result)
            services->write_values((CUdeviceptr)receive->to, message, receive->size);
    }
    free(pending);
    pending = NULL;
    pending_count = 0;
    return result;
}
