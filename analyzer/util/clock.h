#ifndef VRAMTRACE_UTIL_CLOCK_H
#define VRAMTRACE_UTIL_CLOCK_H

#include <stdint.h>
#include <time.h>

/* Since some moment in the past, and never set back. */
static inline int64_t clock_microseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

#endif
