/* Hands out hooks where a program looks the driver's functions up. */
#ifndef VRAMTRACE_CUDA_LOOKUP_H
#define VRAMTRACE_CUDA_LOOKUP_H

#include "cuda/driver.h"

struct hook {
    void *function;
    const char *base_name;
    int version;
    bool per_thread;
    enum driver_function real;
};

/* The hook that has this exported name, or NULL. */
const struct hook *hook_named(const char *name);

/* Notes that the program has been given a way to reach the hooks. */
void lookup_was_hooked(void);

#endif
