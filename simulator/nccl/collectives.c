/* A collective is one kernel launch. A small one also passes its values and waits for the other
 * ranks, since programs exchange sizes and pickled objects that way, and build barriers from it. */
#include <stdlib.h>

#include "nccl/echo.h"
#include "nccl/passing.h"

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

struct pending_transfer {
    ncclComm_t communicator;
    cudaStream_t stream;
    int peer;
    void *to;
    size_t size;
    bool is_receive;
};

static _Thread_local unsigned group_depth;
static _Thread_local struct pending_transfer *pending;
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

static long double combine_copies(long double value, int copies, ncclRedOp_t reduction)
{
    long double total = value;
    for (int left = copies - 1; left > 0; left /= 2, value = combine(value, value, reduction)) {
        if (left % 2)
            total = combine(total, value, reduction);
    }
    return total;
}

/* Leaves the result in the first rank's part. False for a narrow floating-point type, which keeps
 * that rank's values. */
static bool reduce(void *parts, const struct collective *call, const struct mailbox *mailbox)
{
    const int rank_count = mailbox->rank_count;
    const int copies = mailbox->is_alone ? rank_count : 1;

#define REDUCE_AS(constant, type)                                                      \
    case constant:                                                                     \
        for (size_t index = 0; index < call->count; index++) {                         \
            __typeof__(type) *values = (__typeof__(type) *)parts + index;              \
            long double total = combine_copies(*values, copies, call->reduction);      \
            for (int rank = copies; rank < rank_count; rank++)                         \
                total = combine(total, values[rank * call->count], call->reduction);   \
            *values = (type)(call->reduction == ncclAvg ? total / rank_count : total); \
        }                                                                              \
        return true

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
        return false;
    }
}

static bool passes_values(ncclComm_t communicator, size_t size, ncclDataType_t type,
                          cudaStream_t stream)
{
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    driver.cuStreamIsCapturing(stream, &capture);
    return size <= passing_limit(type) && !capture &&
           (communicator->mailbox.is_alone || mailbox_is_usable(&communicator->mailbox));
}

static bool receives(const struct collective *call, const struct mailbox *mailbox)
{
    return !call->only_root_receives || mailbox->rank == call->root;
}

/* A broadcast in place changes nothing on its root, or from a root that does not run. */
static ncclResult_t run_without_values(const struct collective *call, const struct mailbox *mailbox,
                                       size_t size, cudaStream_t stream)
{
    const bool keeps = call->combination == COPY_FROM_ROOT && call->from == call->to &&
                       (mailbox->rank == call->root || mailbox->is_alone);
    return passing_launch(stream, receives(call, mailbox) && !keeps ? call->to : NULL,
                          size * (call->combination == CONCATENATE ? mailbox->rank_count : 1));
}

/* `bases` has one for each of the parts. */
static void deliver(const struct collective *call, const struct mailbox *mailbox, char *parts,
                    const enum basis *bases, int part_count, size_t size)
{
    const CUdeviceptr to = (CUdeviceptr)call->to;
    if (!receives(call, mailbox))
        return;
    if (call->combination == COPY_FROM_ROOT) {
        services->write_values(to, parts + call->root * size, size, bases[call->root]);
        return;
    }
    enum basis basis = BASIS_KNOWN;
    for (int part = 0; part < part_count; part++) {
        basis = worse(basis, bases[part]);
        if (call->combination == CONCATENATE)
            services->write_values(to + part * size, parts + part * size, size, bases[part]);
    }
    if (call->combination != REDUCE)
        return;
    if (!reduce(parts, call, mailbox))
        basis = worse(basis, BASIS_GUESSED);
    services->write_values(to, parts, size, basis);
}

static CUresult connect_for(const struct collective *call, ncclComm_t communicator, size_t size)
{
    const struct mailbox *mailbox = &communicator->mailbox;
    struct buffers *buffers = &communicator->buffers;
    if (call->combination == REDUCE && !call->sends_slices && !call->only_root_receives)
        return buffers_for_all_reduce(buffers, size);
    if (call->combination != CONCATENATE || !(call->sends_slices || call->only_root_receives))
        return buffers_for_ring(buffers);
    /* An all-to-all and a gather are made of sends and receives. */
    for (int peer = 0; peer < mailbox->rank_count; peer++) {
        if (call->sends_slices || peer == call->root)
            TRY(buffers_for_peer(buffers, peer, SENDING));
        if (call->sends_slices || mailbox->rank == call->root)
            TRY(buffers_for_peer(buffers, peer, RECEIVING));
    }
    return CUDA_SUCCESS;
}

/* Every absent rank makes the same call, on the same values. */
static ncclResult_t run_alone(const struct collective *call, ncclComm_t communicator, size_t size,
                              cudaStream_t stream)
{
    const struct mailbox *mailbox = &communicator->mailbox;
    if (call->combination == COPY_FROM_ROOT)
        return echo_add((struct echo){communicator, stream, call->root, size,
                                      mailbox->rank == call->root ? call->from : NULL, call->to,
                                      .is_broadcast = true});
    const int part_count = call->combination == CONCATENATE ? mailbox->rank_count : 1;
    if (size * part_count > passing_limit(call->type))
        return run_without_values(call, mailbox, size, stream);

    char *parts = zeroed(size * part_count);
    enum basis *bases = zeroed(part_count * sizeof *bases);
    for (int part = 0; part < part_count; part++) {
        size_t slice = (call->combination == REDUCE ? mailbox->rank : part) * size;
        bases[part] = services->read_values(
            parts + part * size, (CUdeviceptr)call->from + (call->sends_slices ? slice : 0), size);
    }
    ncclResult_t result = passing_launch(stream, NULL, 0);
    if (!result)
        deliver(call, mailbox, parts, bases, part_count, size);
    free(bases);
    free(parts);
    return result;
}

static ncclResult_t run(const struct collective *call, ncclComm_t communicator, cudaStream_t stream)
{
    REQUIRE_ARGUMENT(communicator && call->root >= 0 &&
                     call->root < communicator->mailbox.rank_count);
    struct mailbox *mailbox = &communicator->mailbox;
    size_t size = saturating_product(call->count, element_size(call->type));
    TRY(from_cuda(connect_for(call, communicator, size)));
    if (!passes_values(communicator, size, call->type, stream))
        return run_without_values(call, mailbox, size, stream);
    if (mailbox->is_alone)
        return run_alone(call, communicator, size, stream);

    bool has_values = call->combination != COPY_FROM_ROOT || mailbox->rank == call->root;
    for (int peer = 0; peer < mailbox->rank_count; peer++) {
        const char *from = (const char *)call->from + (call->sends_slices ? peer * size : 0);
        TRY(passing_send(mailbox, peer, from, has_values ? size : 0));
    }
    char *parts = zeroed(size * mailbox->rank_count);
    enum basis bases[MOST_RANKS] = {0};
    ncclResult_t result = passing_launch(stream, NULL, 0);
    for (int peer = 0; peer < mailbox->rank_count && !result; peer++)
        result = passing_receive(mailbox, peer, parts + peer * size, size, &bases[peer]);
    if (!result)
        deliver(call, mailbox, parts, bases, mailbox->rank_count, size);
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

/* A group's receives wait for its end, since the sends that they answer may come after them. So do
 * its launches, after which the values that later sends read could be stale. */
static ncclResult_t postpone(struct pending_transfer transfer)
{
    ncclGroupStart();
    pending = resized(pending, (pending_count + 1) * sizeof *pending);
    pending[pending_count++] = transfer;
    return ncclGroupEnd();
}

ncclResult_t ncclSend(const void *from, size_t count, ncclDataType_t type, int peer, QUEUE)
{
    REQUIRE_ARGUMENT(communicator && peer >= 0 && peer < communicator->mailbox.rank_count);
    size_t size = saturating_product(count, element_size(type));
    TRY(from_cuda(buffers_for_peer(&communicator->buffers, peer, SENDING)));
    if (!passes_values(communicator, size, type, stream))
        return passing_launch(stream, NULL, 0);
    if (communicator->mailbox.is_alone)
        return echo_add((struct echo){communicator, stream, peer, size, .from = from});
    TRY(passing_send(&communicator->mailbox, peer, from, size));
    return postpone((struct pending_transfer){communicator, stream, peer, NULL, size, false});
}

ncclResult_t ncclRecv(void *to, size_t count, ncclDataType_t type, int peer, QUEUE)
{
    REQUIRE_ARGUMENT(communicator && peer >= 0 && peer < communicator->mailbox.rank_count);
    size_t size = saturating_product(count, element_size(type));
    TRY(from_cuda(buffers_for_peer(&communicator->buffers, peer, RECEIVING)));
    if (!passes_values(communicator, size, type, stream))
        return passing_launch(stream, to, size);
    if (communicator->mailbox.is_alone)
        return echo_add((struct echo){communicator, stream, peer, size, .to = to});
    return postpone((struct pending_transfer){communicator, stream, peer, to, size, true});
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
    ncclResult_t result = echo_end_group();
    for (size_t index = 0; index < pending_count && !result; index++)
        result = passing_launch(pending[index].stream, NULL, 0);
    for (size_t index = 0; index < pending_count && !result; index++) {
        const struct pending_transfer *receive = &pending[index];
        if (!receive->is_receive)
            continue;
        void *values = zeroed(receive->size);
        enum basis basis;
        result = passing_receive(&receive->communicator->mailbox, receive->peer, values,
                                 receive->size, &basis);
        if (!result)
            services->write_values((CUdeviceptr)receive->to, values, receive->size, basis);
        free(values);
    }
    free(pending);
    pending = NULL;
    pending_count = 0;
    return result;
}
