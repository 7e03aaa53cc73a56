#include "cuda/driver.h"

#include <stdatomic.h>

#include "support/loader.h"

#define HOOK_NAME(export, name, version, per_thread) #export,
#define QUERY_NAME(export) #export,

static const char *const names[] = {HOOKED_FUNCTIONS(HOOK_NAME) WATCHED_FUNCTIONS(HOOK_NAME)
                                        QUERIED_FUNCTIONS(QUERY_NAME)};

/* Threads that race to fill these store the same values. A lock could deadlock with the loader's.
 */
static void *_Atomic functions[DRIVER_FUNCTIONS];
static const char *_Atomic simulated_gpu;
static enum vrt_read_use (*_Atomic read_use)(void);
static void *_Atomic handle;

/* A runtime loads the driver in local scope, where only a handle can find it. */
static __attribute__((noinline)) void *find_driver(void)
{
    void *driver = loader_pin(DRIVER_LIBRARY);

    if (!driver)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        functions[i] = loader_symbol(driver, names[i]);

    const char *(*profile_name)(void) = loader_symbol(driver, "vramtrace_simulated_gpu");
    simulated_gpu = profile_name ? profile_name() : NULL;
    read_use = loader_symbol(driver, "vramtrace_simulated_read_use");
    handle = driver;
    return driver;
}

void *driver_handle(void)
{
    void *driver = handle;

    return driver ? driver : find_driver();
}

void *driver_function(enum driver_function function)
{
    return driver_handle() ? functions[function] : NULL;
}

const char *driver_function_name(enum driver_function function)
{
    return names[function];
}

enum vrt_read_use driver_simulated_read_use(void)
{
    return read_use ? read_use() : VRT_READ_UNKNOWN;
}

const char *driver_simulated_gpu(void)
{
    return driver_handle() ? simulated_gpu : NULL;
}
