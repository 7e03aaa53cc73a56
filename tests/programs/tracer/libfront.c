/* Stands in for a libcuda.so.1 that is a front for the real driver, as under WSL. It exports
 * forwarding functions, looks its own names up with dlsym, and lets cuGetProcAddress give out
 * addresses that it does not export. FRONT_DRIVER names the library behind it. */
#include "scenario.h"

static void *behind(const char *name)
{
    return dlsym(dlopen(getenv("FRONT_DRIVER"), RTLD_NOW), name);
}

#define FORWARD(name, parameters, values)           \
    CUresult name parameters                        \
    {                                               \
        __typeof__(name) *function = behind(#name); \
                                                    \
        return function values;                     \
    }

FORWARD(cuInit, (unsigned flags), (flags))
FORWARD(cuDeviceTotalMem_v2, (size_t * total, CUdevice device), (total, device))
FORWARD(cuDevicePrimaryCtxRetain, (CUcontext * context, CUdevice device), (context, device))
FORWARD(cuCtxSetCurrent, (CUcontext context), (context))
FORWARD(cuMemAlloc_v2, (CUdeviceptr * address, size_t size), (address, size))
FORWARD(cuGetProcAddress, (const char *name, void **found, int version, cuuint64_t flags),
        (name, found, version, flags))

/* From a CUDA that is yet to come, cuMemFree has an ABI that no tracer knows. */
CUresult cuGetProcAddress_v2(const char *name, void **found, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult *status)
{
    (void)status;
    if (strcmp(name, "cuMemFree") != 0)
        return cuGetProcAddress(name, found, version, flags);
    *found = behind;
    return CUDA_SUCCESS;
}
