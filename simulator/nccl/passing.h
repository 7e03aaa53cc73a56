/* The values that NCCL's kernels would pass on, each with what it rests on. */
#ifndef SIMULATOR_NCCL_PASSING_H
#define SIMULATOR_NCCL_PASSING_H

#include "nccl/communicator.h"

/* The largest message of this type that passes its values. Pickled objects are bytes. */
size_t passing_limit(ncclDataType_t type);

/* Stands for a kernel that writes these bytes and no others. They are unknown until delivered. */
ncclResult_t passing_launch(cudaStream_t stream, void *to, size_t size);

ncclResult_t passing_send(struct mailbox *mailbox, int peer, const void *from, size_t size);
/* Into memory on the host. */
ncclResult_t passing_receive(struct mailbox *mailbox, int peer, void *values, size_t size,
                             enum basis *basis);

#endif
