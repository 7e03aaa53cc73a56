#include "frameworks/frameworks.h"

const struct framework cupy_framework = {
    .name = "CuPy",
    .pool_kind = VRT_POOL_CUPY,
    .sources = {"*-packages/cupy/*", "*-packages/cupy_backends/*"},

    .raise_limit = {"Raise CUPY_GPU_MEMORY_LIMIT or the pool's set_limit()", LIMIT_REASON},
    .empty_cache = {"Call cupy.get_default_memory_pool().free_all_blocks()"},
    .async_allocator = {"cupy.cuda.set_allocator(cupy.cuda.MemoryAsyncPool().malloc)",
                        DRIVER_POOL_REASON " It needs CuPy 9 or newer."},
    .less_memory =
        {"Work in chunks, and del arrays that are done with",
         "Each step of an expression makes a whole array; out= and cupy.fuse avoid that."},
    .drop_leak = "Look for a list that keeps this array or a view of it, and keep .get() instead.",
};
