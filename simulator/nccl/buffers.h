/* The device memory that a communicator holds. NCCL connects as it goes, so any call can add some.
 */
#ifndef SIMULATOR_NCCL_BUFFERS_H
#define SIMULATOR_NCCL_BUFFERS_H

#include "abi/nccl.h"
#include "client/client.h"
#include "nccl/plan.h"
#include "simulator_settings.h"

struct buffers {
    struct plan plan;
    CUcontext context;
    CUdevice device;
    int rank;
    bool has_launched;
    void *parts[PART_COUNT];
    void *peers[SIMULATOR_MOST_GPUS][DIRECTION_COUNT];
};

/* On the current device. Call buffers_free either way. */
CUresult buffers_start(struct buffers *buffers, int rank, int rank_count);
void buffers_free(struct buffers *buffers);

CUresult buffers_for_ring(struct buffers *buffers);
CUresult buffers_for_all_reduce(struct buffers *buffers, size_t size);
CUresult buffers_for_peer(struct buffers *buffers, int peer, enum direction direction);

#endif
