/* RAPIDS' memory manager, under cuDF, cuML and their kin. */
#include "frameworks/frameworks.h"

const struct framework rmm_framework = {
    .name = "RMM",
    .pool_kind = VRT_POOL_RMM,
    .sources = {"*-packages/rmm/*"},
    .modules = {"librmm*"},

    .raise_limit = {"Raise the pool's maximum_pool_size", LIMIT_REASON},
    .cap_pool = {"Lower the pool's initial_pool_size, and set its maximum_pool_size"},
    .async_allocator = {"Use rmm.mr.CudaAsyncMemoryResource() in place of the pool",
                        DRIVER_POOL_REASON},
    .less_memory = {"Work in smaller partitions, or let data spill",
                    "CUDF_SPILL=on and rmm.reinitialize(managed_memory=True) both use host memory "
                    "as well."},
    .drop_leak = "Look for a list that keeps this buffer, or a frame or column that holds it.",
};
