/* Uses whichever libcuda.so.1 it finds, through dlsym and cuGetProcAddress alone. */
#include "scenario.h"

#define EXPORTED(name) ((__typeof__(name) *)dlsym(driver, #name))

int main(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    __typeof__(cuMemAlloc_v2) *looked_up;
    CUdeviceptr address;
    CUcontext context;
    void *unknown;
    Dl_info info;

    CHECK(EXPORTED(cuInit)(0));
    CHECK(EXPORTED(cuDevicePrimaryCtxRetain)(&context, 0));
    CHECK(EXPORTED(cuCtxSetCurrent)(context));
    CHECK(EXPORTED(cuMemAlloc_v2)(&address, MIB));
    CHECK(EXPORTED(cuGetProcAddress_v2)("cuMemAlloc", (void **)&looked_up, 12000, 0, NULL));
    CHECK(looked_up(&address, 2 * MIB));
    CHECK(EXPORTED(cuGetProcAddress_v2)("cuMemFree", &unknown, 99000, 0, NULL));
    REQUIRE(dladdr(unknown, &info) && strstr(info.dli_fname, "libcuda.so.1"));
    return 0;
}
