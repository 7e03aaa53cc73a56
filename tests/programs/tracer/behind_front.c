/* Uses whichever libcuda.so.1 it finds, through dlsym and cuGetProcAddress alone. */
#include "scenario.h"

#define EXPORTED(name) ((__typeof__(name) *)dlsym(dlopen("libcuda.so.1", RTLD_NOW), #name))

static void look_up(void)
{
    __typeof__(cuMemAlloc_v2) *looked_up;
    CUdeviceptr address;
    void *unknown;
    Dl_info info;

    CHECK(EXPORTED(cuMemAlloc_v2)(&address, MIB));
    CHECK(EXPORTED(cuGetProcAddress_v2)("cuMemAlloc", (void **)&looked_up, 12000, 0, NULL));
    CHECK(looked_up(&address, 2 * MIB));
    CHECK(EXPORTED(cuGetProcAddress_v2)("cuMemFree", &unknown, 99000, 0, NULL));
    REQUIRE(dladdr(unknown, &info) && strstr(info.dli_fname, "libcuda.so.1"));
}

static void map_sparse_array_and_external_memory(void)
{
    const CUmemAllocationProp properties = {CU_MEM_ALLOCATION_TYPE_PINNED,
                                            .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
    const CUDA_EXTERNAL_MEMORY_BUFFER_DESC buffer = {.size = 5 * MIB};
    CUarrayMapInfo parts[2];
    CUdeviceptr address;

    for (unsigned i = 0; i < 2; i++) {
        parts[i] = (CUarrayMapInfo){.resource = (CUarray)parts,
                                    .subresource = {i},
                                    .memOperationType = CU_MEM_OPERATION_TYPE_MAP};
        CHECK(EXPORTED(cuMemCreate)(&parts[i].memHandle, 2 * MIB, &properties, 0));
        CHECK(EXPORTED(cuMemMapArrayAsync)(&parts[i], 1, NULL));
        CHECK(EXPORTED(cuMemRelease)(parts[i].memHandle));
    }
    CHECK(EXPORTED(cuExternalMemoryGetMappedBuffer)(&address, (CUexternalMemory)&buffer, &buffer));
    moment("mapped");
    parts[0].memOperationType = CU_MEM_OPERATION_TYPE_UNMAP;
    CHECK(EXPORTED(cuMemMapArrayAsync)(parts, 1, NULL));
    CHECK(EXPORTED(cuMemFree_v2)(address));
    moment("half unmapped");
    CHECK(EXPORTED(cuArrayDestroy)(parts[0].resource));
    moment("destroyed");
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"look-up", look_up},
        {"mappings", map_sparse_array_and_external_memory},
        {0},
    };
    CUcontext context;

    (void)argc;
    CHECK(EXPORTED(cuInit)(0));
    CHECK(EXPORTED(cuDevicePrimaryCtxRetain)(&context, 0));
    CHECK(EXPORTED(cuCtxSetCurrent)(context));
    return run_scenario(scenarios, argv);
}
