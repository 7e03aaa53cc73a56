/* The orders in which real libraries create, map and release virtual memory. */
#include "scenario.h"

#define PAGE (2 * MIB)

static CUmemGenericAllocationHandle create(CUmemLocationType where)
{
    const CUmemAllocationProp properties = {CU_MEM_ALLOCATION_TYPE_PINNED, .location = {where, 0}};
    CUmemGenericAllocationHandle handle;

    CHECK(cuMemCreate(&handle, PAGE, &properties, 0));
    return handle;
}

static void release_early_and_unmap_together(CUdeviceptr base)
{
    for (size_t page = 0; page < 3; page++) {
        CUmemGenericAllocationHandle handle = create(CU_MEM_LOCATION_TYPE_DEVICE);

        CHECK(cuMemMap(base + page * PAGE, PAGE, 0, handle, 0));
        CHECK(cuMemRelease(handle));
    }
    moment("released but mapped");
    CHECK(cuMemUnmap(base, 3 * PAGE));
    moment("unmapped together");
}

static void retain_to_free(CUdeviceptr base)
{
    CUmemGenericAllocationHandle handle = create(CU_MEM_LOCATION_TYPE_DEVICE);

    CHECK(cuMemMap(base, PAGE, 0, handle, 0));
    CHECK(cuMemMap(base + PAGE, PAGE, 0, handle, 0));
    moment("mapped twice");
    CHECK(cuMemRetainAllocationHandle(&handle, (void *)(base + 4096)));
    CHECK(cuMemRelease(handle));
    CHECK(cuMemUnmap(base, 2 * PAGE));
    moment("one reference left");
    CHECK(cuMemRelease(handle));
    moment("no reference left");
}

static void create_without_context(void)
{
    CHECK(cuInit(0));
    CHECK(cuMemRelease(create(CU_MEM_LOCATION_TYPE_DEVICE)));
    create(CU_MEM_LOCATION_TYPE_HOST_NUMA);
    moment("no context");

    unsigned flags;
    int is_active;
    CHECK(cuDevicePrimaryCtxGetState(0, &flags, &is_active));
    REQUIRE(!is_active);
}

int main(void)
{
    CUdeviceptr base;

    create_without_context();
    open_device(0);
    CHECK(cuMemAddressReserve(&base, 1024 * PAGE, 0, 0, 0));
    release_early_and_unmap_together(base);
    retain_to_free(base);
    return 0;
}
