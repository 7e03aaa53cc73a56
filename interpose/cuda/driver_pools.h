/* The driver's own pools, for stream-ordered and graph memory. Their blocks show in the calls, but
 * their segments never do, so the driver is asked how much each has reserved. */
#ifndef VRAMTRACE_CUDA_DRIVER_POOLS_H
#define VRAMTRACE_CUDA_DRIVER_POOLS_H

#include "cuda/devices.h"
#include "cuda/misuse.h"

/* A pool with no handle is its device's graph memory. */
struct driver_pool {
    CUmemoryPool handle;
    const struct device *device;
};

/* Says where the pool is, before its first block. */
void driver_pool_created(struct driver_pool pool, bool on_host);
void driver_pool_destroyed(CUmemoryPool handle);

/* Returns whether the pool is known. `device` is NULL if not, and for a pool of host memory. */
bool driver_pool_locate(CUmemoryPool handle, const struct device **device);

/* The least that the pool must reserve to serve `size` more bytes. */
uint64_t driver_pool_growth_for(struct driver_pool pool, uint64_t size);

struct driver_block {
    uint32_t pool; /* Its id in the trace, or 0 if there is no such block. */
    uint32_t stack;
    uint64_t size;
    CUstream stream;
    uint16_t device; /* Its id in the trace, or 0 in a pool of host memory. */
    uint32_t layer, shape;
};

void driver_pool_add_block(struct driver_pool pool, CUdeviceptr address, struct driver_block block);

/* For a graph's free node. */
void driver_pools_remove_block(CUdeviceptr address);

/* For these four, the caller holds the lock. The first three give zeros if there is no block. */
struct driver_block driver_pools_block_at(CUdeviceptr address);
struct target driver_pools_block_holding(CUdeviceptr address);
bool driver_pools_drop_block(CUdeviceptr address, uint32_t stack);
void driver_pools_restore_block(CUdeviceptr address, const struct driver_block *dropped);

/* Records any change in the pool's reserved bytes, or in any pool's. */
void driver_pool_refresh(struct driver_pool pool);
void driver_pools_refresh(void);

/* The driver takes idle memory from any pool to serve a request, so this precedes its record. */
void driver_pools_refresh_beside(struct driver_pool spared);

/* Takes that memory ourselves, from the other pools of the device. Returns whether any had some. */
bool driver_pools_trim_beside(struct driver_pool spared);

#endif
