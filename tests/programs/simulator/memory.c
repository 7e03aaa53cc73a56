/* The rules that cuda.h gives for each kind of memory. */
#include "simulator/checks.h"

static void capacity_is_exact(void)
{
    CUdeviceptr address;

    open_device(0);
    CUdeviceptr all = allocate(CAPACITY - CONTEXT);
    FAILS(cuMemAlloc_v2(&address, 1), OUT_OF_MEMORY);
    CHECK(cuMemFree_v2(all));
    FAILS(cuMemFree_v2(all), INVALID_VALUE);
    FAILS(cuMemAlloc_v2(&address, CAPACITY - CONTEXT + 1), OUT_OF_MEMORY);
    FAILS(cuMemAlloc_v2(&address, SIZE_MAX), OUT_OF_MEMORY);
    FAILS(cuMemAllocAsync(&address, SIZE_MAX, NULL), OUT_OF_MEMORY);
    FAILS(cuMemAlloc_v2(&address, 0), INVALID_VALUE);
    REQUIRE(used() == 0 && allocate(CAPACITY - CONTEXT) == all);
}

static void small_requests_share_pages(void)
{
    CUdeviceptr pitched;
    size_t pitch;

    open_device(0);
    REQUIRE(allocate(100) != allocate(100) && used() == 2 * MIB);
    CHECK(cuMemAllocPitch_v2(&pitched, &pitch, 1000, 3000, 4));
    REQUIRE(pitch == 1024 && used() == 6 * MIB);
}

static void a_contexts_end_frees_only_its_own(void)
{
    CUcontext created, primary = open_device(0);
    CUdeviceptr pooled, managed;
    CUarray array;
    void *pinned;

    CHECK(cuCtxCreate_v4(&created, NULL, 0, 0));
    CUdeviceptr plain = allocate(10 * MIB);
    CHECK(cuMemAllocManaged(&managed, MIB, CU_MEM_ATTACH_GLOBAL));
    CHECK(cuMemHostAlloc(&pinned, MIB, 0));
    CHECK(cuArrayCreate_v2(&array, &(CUDA_ARRAY_DESCRIPTOR){1024, 1024, CU_AD_FORMAT_FLOAT, 1}));
    CHECK(cuMemAllocAsync(&pooled, 64 * MIB, NULL));
    CUmemGenericAllocationHandle handle = new_physical(2 * MIB);
    REQUIRE(used() == CONTEXT + (10 + 4 + 64 + 2) * MIB);

    CHECK(cuCtxDestroy_v2(created));
    CHECK(cuCtxGetCurrent(&created));
    REQUIRE(created == primary && used() == (64 + 2) * MIB);
    FAILS(cuMemFree_v2(plain), INVALID_VALUE);
    FAILS(cuMemFree_v2(managed), INVALID_VALUE);
    FAILS(cuMemFreeHost(pinned), INVALID_VALUE);
    FAILS(cuArrayDestroy(array), INVALID_HANDLE);
    CHECK(cuMemFree_v2(pooled));
    CHECK(cuMemRelease(handle));
}

static void the_last_release_resets_and_a_reset_does_not_release(void)
{
    CUcontext primary = open_device(0);
    unsigned flags;
    int active;

    allocate(10 * MIB);
    CHECK(cuDevicePrimaryCtxReset_v2(0));
    CHECK(cuDevicePrimaryCtxRetain(&primary, 0));
    REQUIRE(used() == 0);
    CHECK(cuDevicePrimaryCtxRelease(0));
    CHECK(cuDevicePrimaryCtxGetState(0, &flags, &active));
    REQUIRE(active);
    CHECK(cuDevicePrimaryCtxRelease_v2(0));
    CHECK(cuDevicePrimaryCtxGetState(0, &flags, &active));
    REQUIRE(!active);
}

static size_t pool_figure(CUmemoryPool pool, CUmemPool_attribute attribute)
{
    cuuint64_t value;

    CHECK(cuMemPoolGetAttribute(pool, attribute, &value));
    return value;
}

static void a_pool_keeps_up_to_its_threshold(void)
{
    CUmemoryPool pool;
    CUdeviceptr address;

    open_device(0);
    CHECK(cuDeviceGetDefaultMemPool(&pool, 0));
    CHECK(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &(cuuint64_t){64 * MIB}));
    CHECK(cuMemAllocAsync_ptsz(&address, 100 * MIB, NULL));
    REQUIRE(pool_figure(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT) == 100 * MIB);
    CHECK(cuMemFreeAsync_ptsz(address, NULL));
    REQUIRE(pool_figure(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT) == 0 && used() == 128 * MIB);
    CHECK(cuStreamSynchronize_ptsz(NULL));
    REQUIRE(pool_figure(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT) == 64 * MIB);
    REQUIRE(pool_figure(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH) == 128 * MIB);
    CHECK(cuMemPoolTrimTo(pool, 32 * MIB));
    REQUIRE(used() == 32 * MIB);
    allocate(CAPACITY - CONTEXT); /* The driver takes back what the pool is not using. */
}

static void a_destroyed_pool_waits_for_its_allocations(void)
{
    CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0},
                                 .maxSize = 64 * MIB};
    CUmemoryPool pool;
    CUdeviceptr address, refused;

    open_device(0);
    CHECK(cuMemPoolCreate(&pool, &properties));
    CHECK(cuDeviceSetMemPool(0, pool));
    CHECK(cuMemAllocAsync(&address, 64 * MIB, NULL));
    FAILS(cuMemAllocAsync(&refused, 1, NULL), OUT_OF_MEMORY);
    CHECK(cuMemPoolDestroy(pool));
    REQUIRE(used() == 64 * MIB);
    CHECK(cuMemFreeAsync(address, NULL));
    REQUIRE(used() == 0);

    properties.location.type = CU_MEM_LOCATION_TYPE_HOST_NUMA;
    CHECK(cuMemPoolCreate(&pool, &properties));
    CHECK(cuMemAllocFromPoolAsync(&address, MIB, pool, NULL));
    memset((void *)address, 1, MIB);
    REQUIRE(used() == 0);
}

static void physical_memory_lasts_while_held_or_mapped(void)
{
    CUdeviceptr start;
    CUmemGenericAllocationHandle retained;

    open_device(0);
    CHECK(cuMemAddressReserve(&start, 64 * CAPACITY, 0, 0, 0));
    for (size_t offset = 0; offset < 12 * MIB; offset += 4 * MIB) {
        CUmemGenericAllocationHandle handle = new_physical(4 * MIB);
        CHECK(cuMemMap(start + offset, 4 * MIB, 0, handle, 0));
        CHECK(cuMemRelease(handle));
    }
    REQUIRE(used() == 12 * MIB);
    CHECK(cuMemRetainAllocationHandle(&retained, (void *)(start + 5 * MIB)));
    FAILS(cuMemMap(start, 4 * MIB, 0, retained, 0), INVALID_VALUE);
    FAILS(cuMemUnmap(start, 6 * MIB), INVALID_VALUE);
    FAILS(cuMemAddressFree(start, 64 * CAPACITY), INVALID_VALUE);
    CHECK(cuMemUnmap(start, 12 * MIB));
    REQUIRE(used() == 4 * MIB);
    CHECK(cuMemRelease(retained));
    REQUIRE(used() == 0);
    CHECK(cuMemAddressFree(start, 64 * CAPACITY));
}

static void small_copies_make_the_round_trip(void)
{
    const int sent[4] = {1, 2, 3, 4};
    int back[4];

    open_device(0);
    CUdeviceptr first = allocate(512), second = allocate(512);
    CHECK(cuMemcpyHtoD_v2(first, sent, sizeof sent));
    CHECK(cuMemcpyDtoD_v2(second, first + sizeof(int), 2 * sizeof(int)));
    CHECK(cuMemsetD32_v2(second + 3 * sizeof(int), 9, 1));
    CHECK(cuMemcpyDtoH_v2(back, second, sizeof back));
    REQUIRE(memcmp(back, (int[]){2, 3, 0, 9}, sizeof back) == 0);

    CHECK(launch(NULL));
    CHECK(cuMemcpyDtoH_v2(back, first, sizeof back));
    REQUIRE(memcmp(back, sent, sizeof back) == 0);
    CHECK(cuMemcpyDtoH_v2(back, first, sizeof(int)));
    REQUIRE(back[0] == 0);
    FAILS(cuMemcpyDtoH_v2(back, first + 500, sizeof back), INVALID_VALUE);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(capacity_is_exact),
        SCENARIO(small_requests_share_pages),
        SCENARIO(a_contexts_end_frees_only_its_own),
        SCENARIO(the_last_release_resets_and_a_reset_does_not_release),
        SCENARIO(a_pool_keeps_up_to_its_threshold),
        SCENARIO(a_destroyed_pool_waits_for_its_allocations),
        SCENARIO(physical_memory_lasts_while_held_or_mapped),
        SCENARIO(small_copies_make_the_round_trip),
        {0},
    };
    (void)argc;
    return run_scenario(scenarios, argv);
}
