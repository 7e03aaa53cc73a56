/* Each kind of memory that a context can end, and what does end it. */
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenario.h"

static void one_of_each(void)
{
    const CUDA_ARRAY_DESCRIPTOR flat = {1024, 512, CU_AD_FORMAT_FLOAT, 2};
    const CUDA_ARRAY3D_DESCRIPTOR cube = {64, 64, 64, CU_AD_FORMAT_HALF, 4, 0};
    const CUDA_ARRAY3D_DESCRIPTOR picture = {256, 256, 0, CU_AD_FORMAT_UNSIGNED_INT8, 1, 0};
    void *own = mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CUdeviceptr pitched;
    CUdeviceptr managed;
    CUarray arrays[2];
    CUmipmappedArray mipmapped;
    void *pinned[2];
    size_t pitch;

    open_device(0);
    CHECK(cuMemAllocPitch_v2(&pitched, &pitch, 1000, 300, 4));
    CHECK(cuMemAllocManaged(&managed, 5 * MIB, CU_MEM_ATTACH_GLOBAL));
    CHECK(cuArrayCreate_v2(&arrays[0], &flat));
    CHECK(cuArray3DCreate_v2(&arrays[1], &cube));
    CHECK(cuMipmappedArrayCreate(&mipmapped, &picture, 3));
    CHECK(cuMemHostAlloc(&pinned[0], 2 * MIB, 0));
    CHECK(cuMemAllocHost_v2(&pinned[1], 4 * MIB));
    CHECK(cuMemHostRegister_v2(own, MIB, 0));
    moment("all");
    REQUIRE(cuMemFree_v2(pitched + 8) != CUDA_SUCCESS);
    REQUIRE(cuMemFreeHost((void *)pitched) != CUDA_SUCCESS);
    moment("after bad frees");
    CHECK(cuMemFree_v2(pitched));
    CHECK(cuMemFree_v2(managed));
    CHECK(cuMipmappedArrayDestroy(mipmapped));
    CHECK(cuMemHostUnregister(own));
    for (int i = 0; i < 2; i++) {
        CHECK(cuArrayDestroy(arrays[i]));
        CHECK(cuMemFreeHost(pinned[i]));
    }
    moment("none");
    printf("{\"pitch\": %zu}\n", pitch);
}

static void context_ends(void)
{
    const CUmemAllocationProp properties = {CU_MEM_ALLOCATION_TYPE_PINNED,
                                            .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
    CUcontext primary = open_device(0);
    CUmemGenericAllocationHandle handle;
    CUdeviceptr address;
    CUcontext other;
    void *pinned;

    allocate(2 * MIB);
    CHECK(cuCtxCreate_v2(&other, 0, 0));
    allocate(4 * MIB);
    CHECK(cuMemHostAlloc(&pinned, MIB, 0));
    CHECK(cuMemCreate(&handle, 8 * MIB, &properties, 0));
    CHECK(cuMemAllocAsync(&address, 16 * MIB, NULL));
    CHECK(cuCtxAttach(&other, 0));
    CHECK(cuCtxDetach(other));
    moment("detached once");
    CHECK(cuCtxDestroy_v2(other));
    moment("destroyed");

    CHECK(cuDevicePrimaryCtxRetain(&primary, 0));
    CHECK(cuDevicePrimaryCtxRelease_v2(0));
    moment("released once");
    CHECK(cuDevicePrimaryCtxRelease(0));
    moment("released twice");
    open_device(0);
    allocate(32 * MIB);
    CHECK(cuDevicePrimaryCtxReset(0));
    moment("reset");
}

static void free_on_another_device(void)
{
    open_device(1);

    CUdeviceptr address = allocate(2 * MIB);
    open_device(0);
    CHECK(cuMemFree_v2(address));
}

static void import_twice(int from_exporter)
{
    CUipcMemHandle handle;
    CUdeviceptr addresses[2];

    REQUIRE(read(from_exporter, &handle, sizeof handle) == sizeof handle);
    open_device(0);
    for (int i = 0; i < 2; i++)
        CHECK(cuIpcOpenMemHandle_v2(&addresses[i], handle, 1));
    moment("opened twice");
    CHECK(cuIpcCloseMemHandle(addresses[0]));
    moment("closed once");
    CHECK(cuIpcCloseMemHandle(addresses[1]));
    moment("closed twice");
}

static void share_with_child(void)
{
    CUipcMemHandle handle;
    int ends[2];
    int status;

    CHECK(pipe(ends));
    if (fork() == 0) {
        close(ends[1]);
        import_twice(ends[0]);
        return;
    }
    open_device(0);
    CHECK(cuIpcGetMemHandle(&handle, allocate(64 * MIB)));
    REQUIRE(write(ends[1], &handle, sizeof handle) == sizeof handle);
    REQUIRE(wait(&status) > 0 && status == 0);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"kinds", one_of_each},
        {"contexts", context_ends},
        {"two-devices", free_on_another_device},
        {"ipc", share_with_child},
        {0},
    };

    (void)argc;
    return run_scenario(scenarios, argv);
}
