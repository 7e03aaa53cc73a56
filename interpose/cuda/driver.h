/* The real driver's functions, and the shape that every hook has. */
#ifndef VRAMTRACE_CUDA_DRIVER_H
#define VRAMTRACE_CUDA_DRIVER_H

/* Whatever the tracer defines of these is a hook, and so is exported. */
#pragma GCC visibility push(default)
#include "abi/cuda_driver.h"
#pragma GCC visibility pop

#include "cuda/entry_points.h"
#include "support/process.h"

#define HOOK_INDEX(export, name, version, per_thread) DRIVER_##export,
#define QUERY_INDEX(export) DRIVER_##export,
enum driver_function {
    HOOKED_FUNCTIONS(HOOK_INDEX) QUERIED_FUNCTIONS(QUERY_INDEX) DRIVER_FUNCTIONS
};

/* NULL if the program has not loaded a driver, or the driver lacks the function. */
void *driver_function(enum driver_function function);
const char *driver_function_name(enum driver_function function);
void *driver_handle(void);

/* The profile's name if the driver is the simulated one, else NULL. */
const char *driver_simulated_gpu(void);

/* Calls the real function, past any hook. */
#define DRIVER(name, ...)                                                    \
    (driver_function(DRIVER_##name)                                          \
         ? ((__typeof__(name) *)driver_function(DRIVER_##name))(__VA_ARGS__) \
         : CUDA_ERROR_NOT_SUPPORTED)

/* Exports `name`, whose result is `call`: an expression that can use `real`, the driver's function.
 * A call that the driver makes to itself, as under WSL, goes straight through and counts once. */
#define HOOK(name, parameters, arguments, call)                  \
    CUresult name parameters                                     \
    {                                                            \
        KEEP_ERRNO;                                              \
        __typeof__(name) *real = driver_function(DRIVER_##name); \
                                                                 \
        if (!real)                                               \
            return CUDA_ERROR_NOT_INITIALIZED;                   \
        if (this_thread.in_driver_hook)                          \
            return real arguments;                               \
        this_thread.in_driver_hook = true;                       \
        CUresult hooked_result = (call);                         \
        this_thread.in_driver_hook = false;                      \
        return hooked_result;                                    \
    }

/* The same, for a function and its twin: the one for per-thread streams, or a later version. */
#define HOOK_PAIR(name, twin, parameters, arguments, call) \
    HOOK(name, parameters, arguments, call) HOOK(name##twin, parameters, arguments, call)

#endif
