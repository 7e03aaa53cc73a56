#ifndef SIMULATOR_COMMUNICATOR_H
#define SIMULATOR_COMMUNICATOR_H

#include "client/client.h"
#include "nccl/mailbox.h"

enum { BUFFER_COUNT = 16 };

struct ncclComm {
    struct mailbox mailbox;
    CUdevice device;
    void *buffers[BUFFER_COUNT];
};

#define REQUIRE_ARGUMENT(condition) REQUIRE(condition, ncclInvalidArgument)

/* Keeps the text of a failure for ncclGetLastError. */
ncclResult_t from_cuda(CUresult result);

/* Whether the thread is between ncclGroupStart and ncclGroupEnd. */
bool group_is_open(void);

#endif
