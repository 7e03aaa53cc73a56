/* The limits on a launch's shape, which are the same on every card. */
#ifndef SIMULATOR_LAUNCH_SHAPE_H
#define SIMULATOR_LAUNCH_SHAPE_H

#include "abi/cuda_driver_types.h"
#include "common/common.h"

enum {
    MOST_GRID_X = INT32_MAX,
    MOST_GRID_Y_AND_Z = 65535,
    MOST_BLOCK_THREADS = 1024,
    MOST_BLOCK_Z = 64,
};

static inline size_t launch_threads(const CUlaunchConfig *shape)
{
    return saturating_product((size_t)shape->blockDimX * shape->blockDimY, shape->blockDimZ);
}

static inline bool launch_is_empty(const CUlaunchConfig *shape)
{
    return !shape->gridDimX || !shape->gridDimY || !shape->gridDimZ || !launch_threads(shape);
}

static inline bool launch_grid_fits(const CUlaunchConfig *shape)
{
    return shape->gridDimX <= MOST_GRID_X && shape->gridDimY <= MOST_GRID_Y_AND_Z &&
           shape->gridDimZ <= MOST_GRID_Y_AND_Z;
}

static inline bool launch_block_fits(const CUlaunchConfig *shape)
{
    return launch_threads(shape) <= MOST_BLOCK_THREADS && shape->blockDimZ <= MOST_BLOCK_Z;
}

#endif
