/* Reaches the driver by every route. Each allocation has a size of its own. */
#include "scenario.h"

typedef CUresult (*async_allocator)(CUdeviceptr *, size_t, CUstream);

static void *by_version(const char *name, int version, unsigned flags)
{
    void *function = NULL;

    CHECK(cuGetProcAddress_v2(name, &function, version, flags, NULL));
    return function;
}

static void allocate_by_every_route(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    __typeof__(cuGetProcAddress) *look_up = by_version("cuGetProcAddress", 11030, 0);
    __typeof__(cuMemAlloc_v2) *function;
    CUdeviceptr address;

    open_device(0);
    CHECK(cuMemAlloc_v2(&address, 1 * MIB)); /* mark: symbol */
    CHECK(cuMemFree_v2(address));            /* mark: free */
    function = dlsym(driver, "cuMemAlloc_v2");
    CHECK(function(&address, 2 * MIB)); /* mark: dlsym */
    function = dlsym(RTLD_DEFAULT, "cuMemAlloc_v2");
    CHECK(function(&address, 3 * MIB)); /* mark: default */
    function = by_version("cuMemAlloc", 12000, 0);
    CHECK(function(&address, 4 * MIB)); /* mark: five arguments */
    CHECK(look_up("cuMemAlloc", (void **)&function, 3020, 0));
    CHECK(function(&address, 5 * MIB)); /* mark: four arguments */

    async_allocator twin =
        by_version("cuMemAllocAsync", 11020, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
    CHECK(twin(&address, 6 * MIB, NULL));                               /* mark: twin */
    REQUIRE(function(&address, MIB << 20) == CUDA_ERROR_OUT_OF_MEMORY); /* mark: failure */
}

static const char *library_of(void *function)
{
    Dl_info info;

    REQUIRE(dladdr(function, &info));
    return basename(info.dli_fname);
}

/* The export without _v2 takes 32-bit sizes, and a wrapper for the newer one would corrupt it. */
static void look_up_old_and_unhooked(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);

    puts(library_of(by_version("cuMemAlloc", 2000, 0)));
    puts(library_of(dlsym(driver, "cuMemAlloc")));
    puts(library_of(by_version("cuDeviceGetCount", 12000, 0)));
    for (int repeat = 0; repeat < 2; repeat++)
        puts(library_of(dlsym(driver, "cuMemAlloc_v2")));
    REQUIRE(!by_version("cuNoSuchFunction", 12000, 0));
    REQUIRE(!dlsym(dlopen("libc.so.6", RTLD_NOW), "cuMemAlloc_v2") && dlerror());
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"routes", allocate_by_every_route},
        {"old", look_up_old_and_unhooked},
        {0},
    };

    (void)argc;
    return run_scenario(scenarios, argv);
}
