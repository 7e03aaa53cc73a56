/* The ids from which a block's labels follow. They outlast the block. */
#ifndef VRAMTRACE_ANALYSIS_ORIGIN_H
#define VRAMTRACE_ANALYSIS_ORIGIN_H

#include "model/model.h"

struct origin {
    uint32_t stack, owner, shape; /* As in a block. */
    int64_t requested;
};

static inline struct origin block_origin(const struct block *block)
{
    return (struct origin){block->stack, block->owner, block->shape, block->requested};
}

static inline struct origin request_origin(const struct vrt_pool_oom *oom)
{
    return (struct origin){(uint32_t)oom->stack, (uint32_t)oom->layer, (uint32_t)oom->shape,
                           oom->requested > INT64_MAX ? INT64_MAX : (int64_t)oom->requested};
}

#endif
