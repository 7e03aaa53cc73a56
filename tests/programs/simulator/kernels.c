/* What a launch may ask for, and the memory that code and its limits take. */
#include "abi/cuda_runtime.h"
#include "simulator/checks.h"

static CUresult launch_shape(unsigned grid_y, unsigned block_x, unsigned block_z, unsigned shared)
{
    return cuLaunchKernel(kernel, 1, grid_y, 1, block_x, 1, block_z, shared, NULL, NULL, NULL);
}

/* A refusal is explained on stderr, where only a difference is to be. */
#define REFUSED(call, error)                \
    do {                                    \
        FILE *own = stderr;                 \
        stderr = fopen("/dev/null", "w");   \
        CUresult result = (call);           \
        fclose(stderr);                     \
        stderr = own;                       \
        EQUALS(result, CUDA_ERROR_##error); \
    } while (0)

static void a_launch_has_limits(void)
{
    open_card();
    load_kernel();
    CHECK(launch_shape(65535, 1024, 1, 48 * 1024));
    CHECK(launch_shape(1, 16, 64, 0));
    REFUSED(launch_shape(0, 1, 1, 0), INVALID_VALUE);
    REFUSED(launch_shape(65536, 1, 1, 0), INVALID_VALUE);
    REFUSED(launch_shape(1, 1025, 1, 0), INVALID_VALUE);
    REFUSED(launch_shape(1, 32, 64, 0), INVALID_VALUE);
    REFUSED(launch_shape(1, 1, 65, 0), INVALID_VALUE);
    REFUSED(cuLaunchKernel(kernel, 1, 1, 65536, 1, 1, 1, 0, NULL, NULL, NULL), INVALID_VALUE);
    REFUSED(cuLaunchKernel(kernel, 1U << 31, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL), INVALID_VALUE);
    CHECK(cuLaunchCooperativeKernel(kernel, 8, 1, 1, 1024, 1, 1, 0, NULL, NULL));
    REFUSED(cuLaunchCooperativeKernel(kernel, 1000, 1, 1, 1024, 1, 1, 0, NULL, NULL),
            COOPERATIVE_LAUNCH_TOO_LARGE);
    CHECK(cuCtxSynchronize());
}

static void more_shared_memory_has_to_be_asked_for(void)
{
    const CUfunction_attribute allowance = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    int most;

    open_card();
    load_kernel();
    CHECK(cuDeviceGetAttribute(&most, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 0));
    REFUSED(launch_shape(1, 1, 1, 48 * 1024 + 1), INVALID_VALUE);
    FAILS(cuFuncSetAttribute(kernel, allowance, most + 1), INVALID_VALUE);
    CHECK(cuFuncSetAttribute(kernel, allowance, most));
    CHECK(launch_shape(1, 1, 1, most));
    REFUSED(launch_shape(1, 1, 1, most + 1), INVALID_VALUE);
}

/* The card holds 40 times 1,024 threads. */
static void limits_take_memory_until_they_are_lowered(void)
{
    size_t limit;

    CHECK(cudaDeviceSetLimit(cudaLimitStackSize, 9 * MIB / 1024));
    HOLDS(320 * MIB);
    CHECK(cuCtxSetLimit(CU_LIMIT_MALLOC_HEAP_SIZE, 108 * MIB));
    HOLDS(420 * MIB);
    FAILS(cuCtxSetLimit(CU_LIMIT_MALLOC_HEAP_SIZE, CAPACITY), OUT_OF_MEMORY);
    FAILS(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, MIB), INVALID_VALUE);
    CHECK(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 1024));
    HOLDS(100 * MIB);
    CHECK(cudaDeviceReset());
    CHECK(cudaDeviceGetLimit(&limit, (enum cudaLimit)CU_LIMIT_MALLOC_HEAP_SIZE));
    EQUALS(limit, 8 * MIB);
    HOLDS(0);
}

static void a_librarys_variables_load_with_its_first_use_on_each_card(void)
{
    CUlibrary library;
    CUdeviceptr first, second;
    size_t size;

    open_card();
    CHECK(cuLibraryLoadData(&library,
                            ".global .align 4 .f32 table[2500000];\n.const .align 8 .u64 step = 3;",
                            NULL, NULL, 0, NULL, NULL, 0));
    HOLDS(0);
    CHECK(cuLibraryGetGlobal(&first, &size, library, "table"));
    EQUALS(size, 10000000);
    HOLDS(10 * MIB);
    open_device(1);
    CHECK(cuLibraryGetGlobal(NULL, &size, library, "step"));
    EQUALS(size, 8);
    CHECK(cuLibraryGetGlobal(&second, NULL, library, "table"));
    REQUIRE(first != second);
    HOLDS(10 * MIB);
    CHECK(cuLibraryUnload(library));
    HOLDS(0);
    open_device(0);
    HOLDS(0);
}

static void a_link_keeps_its_variables(void)
{
    char first[] = ".global .align 1 .b8 a[4194304];",
         second[] = ".global .align 2 .b16 b[1048576];";
    CUlinkState link;
    CUmodule module;
    void *image;

    open_card();
    CHECK(cuLinkCreate_v2(0, NULL, NULL, &link));
    CHECK(cuLinkAddData_v2(link, CU_JIT_INPUT_PTX, first, sizeof first, "a", 0, NULL, NULL));
    CHECK(cuLinkAddData_v2(link, CU_JIT_INPUT_PTX, second, sizeof second, "b", 0, NULL, NULL));
    CHECK(cuLinkComplete(link, &image, NULL));
    CHECK(cuModuleLoadData(&module, image));
    CHECK(cuLinkDestroy(link));
    HOLDS(6 * MIB);
    CHECK(cuModuleUnload(module));
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(a_launch_has_limits),
        SCENARIO(more_shared_memory_has_to_be_asked_for),
        SCENARIO(limits_take_memory_until_they_are_lowered),
        SCENARIO(a_librarys_variables_load_with_its_first_use_on_each_card),
        SCENARIO(a_link_keeps_its_variables),
        {0},
    };
    (void)argc;
    return run_scenario(scenarios, argv);
}
