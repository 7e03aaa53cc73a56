/* The life of a block, a pool's or the driver's. Internal to the model. */
#ifndef VRAMTRACE_MODEL_BLOCKS_H
#define VRAMTRACE_MODEL_BLOCKS_H

#include "model/model.h"

void block_allocate(struct model *model, struct pool *pool, const struct vrt_record *event);
void block_free(struct model *model, struct pool *pool, const struct vrt_record *event);

/* Both return the device whose memory it is. */
struct device *driver_block_allocate(struct model *model, const struct vrt_record *event);
struct device *driver_block_free(struct model *model, const struct vrt_record *event);

#endif
