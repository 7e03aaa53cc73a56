#ifndef VRAMTRACE_CUDA_STREAM_ORDERED_H
#define VRAMTRACE_CUDA_STREAM_ORDERED_H

#include "cuda/allocations.h"
#include "cuda/driver_pools.h"

/* The result of `call`, which frees plain or pooled memory: either kind of free takes both. */
#define FREEING_ANY(address, call)                                                \
    ({                                                                            \
        struct driver_block removed_block = driver_pools_remove_block(address);   \
                                                                                  \
        removed_block.pool ? driver_pools_confirm((call), address, removed_block) \
                           : FREEING(address, call);                              \
    })

#endif
