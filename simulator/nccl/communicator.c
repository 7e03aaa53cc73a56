#include "nccl/communicator.h"

#include <stdlib.h>

enum { VERSION = 23203 };

static _Atomic(const char *) last_error = "";

ncclResult_t from_cuda(CUresult result)
{
    if (result == CUDA_SUCCESS)
        return ncclSuccess;
    last_error =
        result == CUDA_ERROR_OUT_OF_MEMORY ? "Cuda failure 2 'out of memory'" : "Cuda failure";
    return ncclUnhandledCudaError;
}

const char *ncclGetLastError(UNUSED ncclComm_t communicator)
{
    return last_error;
}

const char *ncclGetErrorString(ncclResult_t result)
{
    static const char *const texts[] = {
        [ncclSuccess] = "no error",
        [ncclUnhandledCudaError] = "unhandled cuda error",
        [ncclSystemError] = "unhandled system error",
        [ncclInvalidArgument] = "invalid argument",
        [ncclInvalidUsage] = "invalid usage",
        [ncclRemoteError] = "another rank has ended",
    };
    return result < COUNT_OF(texts) && texts[result] ? texts[result] : "unknown result code";
}

ncclResult_t ncclGetVersion(int *version)
{
    REQUIRE_ARGUMENT(version);
    *version = VERSION;
    return ncclSuccess;
}

ncclResult_t ncclGetUniqueId(ncclUniqueId *id)
{
    REQUIRE_ARGUMENT(id);
    *id = (ncclUniqueId){0};
    return simulator_runs_one_rank() ? ncclSuccess : mailbox_create(id);
}

ncclResult_t ncclCommDestroy(ncclComm_t communicator)
{
    if (communicator) {
        buffers_free(&communicator->buffers);
        mailbox_leave(&communicator->mailbox);
    }
    free(communicator);
    return ncclSuccess;
}

/* Another thread may be waiting in the communicator, so its host memory is left alone. */
ncclResult_t ncclCommAbort(ncclComm_t communicator)
{
    if (communicator) {
        communicator->mailbox.aborted = true;
        buffers_free(&communicator->buffers);
    }
    return ncclSuccess;
}

/* Outside a group, no rank goes on before all have joined. */
static ncclResult_t start(ncclComm_t communicator, const ncclUniqueId *id)
{
    struct mailbox *mailbox = &communicator->mailbox;
    TRY(from_cuda(client_enter()));
    if (id && simulator_runs_one_rank()) {
        mailbox->is_alone = true;
    } else if (id) {
        TRY(mailbox_join(mailbox, id));
        if (!group_is_open())
            TRY(mailbox_await_ranks(mailbox));
    }
    return from_cuda(buffers_start(&communicator->buffers, mailbox->rank, mailbox->rank_count));
}

static ncclResult_t create(ncclComm_t *created, int rank_count, const ncclUniqueId *id, int rank)
{
    REQUIRE_ARGUMENT(created && rank >= 0 && rank < rank_count);
    if (rank_count > MOST_RANKS && !simulator_runs_one_rank()) {
        complain("the simulated NCCL takes at most %d ranks; --world-size runs one of more",
                 MOST_RANKS);
        return ncclInvalidArgument;
    }
    ncclComm_t communicator = zeroed(sizeof *communicator);
    communicator->mailbox.rank = rank;
    communicator->mailbox.rank_count = rank_count;
    ncclResult_t result = start(communicator, id);
    if (result)
        ncclCommDestroy(communicator);
    *created = result ? NULL : communicator;
    return result;
}

ncclResult_t ncclCommInitRank(ncclComm_t *created, int rank_count, ncclUniqueId id, int rank)
{
    return create(created, rank_count, &id, rank);
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t *created, int rank_count, ncclUniqueId id, int rank,
                                    UNUSED ncclConfig_t *settings)
{
    return create(created, rank_count, &id, rank);
}

ncclResult_t ncclCommInitRankScalable(ncclComm_t *created, int rank_count, int rank, int id_count,
                                      ncclUniqueId *ids, UNUSED ncclConfig_t *settings)
{
    REQUIRE_ARGUMENT(ids && id_count > 0);
    return create(created, rank_count, ids, rank);
}

ncclResult_t ncclCommInitAll(ncclComm_t *created, int count, const int *devices)
{
    CUcontext original;
    REQUIRE_ARGUMENT(created && count > 0);
    TRY(from_cuda(client_initialize() ?: driver.cuCtxGetCurrent(&original)));
    ncclResult_t result = ncclSuccess;
    for (int rank = 0; rank < count && !result; rank++) {
        result = from_cuda(client_set_device(devices ? devices[rank] : rank))
                     ?: create(&created[rank], count, NULL, rank);
    }
    driver.cuCtxSetCurrent(original);
    return result;
}

/* The first rank of each colour makes its group's id. A negative colour joins no group. */
ncclResult_t ncclCommSplit(ncclComm_t parent, int colour, int key, ncclComm_t *created,
                           UNUSED ncclConfig_t *settings)
{
    struct wish {
        int colour, key;
    } wishes[MOST_RANKS];
    ncclUniqueId own_id = {0}, ids[MOST_RANKS];
    REQUIRE_ARGUMENT(parent && created);
    struct mailbox *mailbox = &parent->mailbox;
    *created = NULL;
    if (mailbox->is_alone) /* The absent ranks ask for the same. */
        return colour < 0 ? ncclSuccess
                          : create(created, mailbox->rank_count, &own_id, mailbox->rank);
    if (!mailbox_is_usable(mailbox)) {
        complain_unsupported("ncclCommSplit for ranks that share a process");
        return ncclInvalidUsage;
    }
    TRY(mailbox_gather(mailbox, &(struct wish){colour, key}, wishes, sizeof *wishes));

    int first = mailbox->rank, rank = 0, rank_count = 0;
    for (int peer = 0; peer < mailbox->rank_count; peer++) {
        if (wishes[peer].colour != colour)
            continue;
        first = peer < first ? peer : first;
        rank += wishes[peer].key < key || (wishes[peer].key == key && peer < mailbox->rank);
        rank_count++;
    }
    if (colour >= 0 && first == mailbox->rank)
        TRY(mailbox_create(&own_id));
    TRY(mailbox_gather(mailbox, &own_id, ids, sizeof own_id));
    return colour < 0 ? ncclSuccess : create(created, rank_count, &ids[first], rank);
}

ncclResult_t ncclCommFinalize(ncclComm_t communicator)
{
    REQUIRE_ARGUMENT(communicator);
    return ncclSuccess;
}

#define GETTER(name, type, value)                                        \
    ncclResult_t name(ncclComm_t communicator, __typeof__(type) *answer) \
    {                                                                    \
        REQUIRE_ARGUMENT(communicator &&answer);                         \
        *answer = value;                                                 \
        return ncclSuccess;                                              \
    }

GETTER(ncclCommCount, int, communicator->mailbox.rank_count)
GETTER(ncclCommUserRank, int, communicator->mailbox.rank)
GETTER(ncclCommCuDevice, int, communicator->buffers.device)
GETTER(ncclCommGetAsyncError, ncclResult_t, ncclSuccess)

/* Registering a buffer takes no memory. */
ncclResult_t ncclCommRegister(ncclComm_t communicator, void *buffer, UNUSED size_t size,
                              void **handle)
{
    REQUIRE_ARGUMENT(communicator && handle);
    *handle = buffer;
    return ncclSuccess;
}

ncclResult_t ncclCommDeregister(ncclComm_t communicator, UNUSED void *handle)
{
    REQUIRE_ARGUMENT(communicator);
    return ncclSuccess;
}
