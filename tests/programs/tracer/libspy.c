/* Preloaded ahead of the tracer, this prints what NVIDIA's runtime is given for each function that
 * it looks up: the name, the version, the flags, and the answer's library, symbol and offset. */
#include "scenario.h"

static __typeof__(cuGetProcAddress) *next_look_up;
static __typeof__(cuGetProcAddress_v2) *next_look_up_v2;

static void *watch(const char *name, int version, cuuint64_t flags, void *function);

static CUresult look_up(const char *name, void **function, int version, cuuint64_t flags)
{
    CUresult result = next_look_up(name, function, version, flags);

    if (result == CUDA_SUCCESS)
        *function = watch(name, version, flags, *function);
    return result;
}

static CUresult look_up_v2(const char *name, void **function, int version, cuuint64_t flags,
                           CUdriverProcAddressQueryResult *status)
{
    CUresult result = next_look_up_v2(name, function, version, flags, status);

    if (result == CUDA_SUCCESS)
        *function = watch(name, version, flags, *function);
    return result;
}

static void *watch(const char *name, int version, cuuint64_t flags, void *function)
{
    Dl_info info;

    if (!function || !dladdr(function, &info))
        return function;
    printf("%s %d %d %s %s %td\n", name, version, (int)flags, basename(info.dli_fname),
           info.dli_sname ? info.dli_sname : "-", (char *)function - (char *)info.dli_fbase);
    if (strncmp(name, "cuGetProcAddress", strlen("cuGetProcAddress")) != 0)
        return function;
    if (version >= 12000 || strstr(name, "_v2")) {
        next_look_up_v2 = function;
        return look_up_v2;
    }
    next_look_up = function;
    return look_up;
}

void *dlsym(void *handle, const char *name)
{
    void *(*in_libc)(void *, const char *) = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
    void *tracer = dlopen("libvramtrace.so", RTLD_NOW | RTLD_NOLOAD);
    void *(*next)(void *, const char *) = tracer ? in_libc(tracer, "dlsym") : in_libc;
    void *function = next(handle, name);

    return strncmp(name, "cu", 2) == 0 ? watch(name, 0, 0, function) : function;
}
