#ifndef SIMULATOR_COMMUNICATOR_H
#define SIMULATOR_COMMUNICATOR_H

#include "nccl/buffers.h"
#include "nccl/mailbox.h"

struct ncclComm {
    struct mailbox mailbox;
    struct buffers buffers;
};

#define REQUIRE_ARGUMENT(condition) REQUIRE(condition, ncclInvalidArgument)

/* Keeps the text of a failure for ncclGetLastError. */
ncclResult_t from_cuda(CUresult result);

/* Whether the thread is between ncclGroupStart and ncclGroupEnd. */
bool group_is_open(void);

#endif
