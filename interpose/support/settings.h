/* The tracer's settings, read once at start-up: the program may change its environment and its
 * directory before it touches CUDA. */
#ifndef VRAMTRACE_SUPPORT_SETTINGS_H
#define VRAMTRACE_SUPPORT_SETTINGS_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

struct settings {
    char output[PATH_MAX];
    char launch[128];
    uint64_t capacity; /* 0 for no limit, as below. */
    uint64_t max_size;
    bool has_no_probe;
};

const struct settings *settings(void);

#endif
