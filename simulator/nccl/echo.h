/* Messages to and from ranks that do not run. Exchanges of sizes, and gathers into a list, are made
 * of such messages in one group, so each is answered with what this rank sends in that group. */
#ifndef SIMULATOR_NCCL_ECHO_H
#define SIMULATOR_NCCL_ECHO_H

#include "nccl/communicator.h"

struct echo {
    ncclComm_t communicator;
    cudaStream_t stream;
    int peer;
    size_t size;
    const void *from;  /* NULL if nothing is sent. */
    void *to;          /* NULL if nothing is received. */
    bool is_broadcast; /* Without an answer it then keeps its values, and otherwise loses them. */
};

ncclResult_t echo_add(struct echo echo);
ncclResult_t echo_end_group(void);

#endif
