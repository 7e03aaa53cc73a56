/* What the tracer's test programs share. Each runs the scenario that its first argument names. */
#ifndef VRAMTRACE_TESTS_SCENARIO_H
#define VRAMTRACE_TESTS_SCENARIO_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "abi/cuda_driver.h"
#include "vramtrace.h"

#define MIB ((size_t)1 << 20)

#define REQUIRE(condition) require(condition, #condition, __LINE__)
#define CHECK(call) REQUIRE((call) == 0)

struct scenario {
    const char *name;
    void (*run)(void);
};

static char **arguments; /* Those after the scenario's name. */

static inline void require(int holds, const char *text, int line)
{
    if (!holds) {
        fprintf(stderr, "line %d: %s is false\n", line, text);
        exit(EXIT_FAILURE);
    }
}

static inline CUcontext open_device(CUdevice device)
{
    CUcontext context;

    CHECK(cuInit(0));
    CHECK(cuDevicePrimaryCtxRetain(&context, device));
    CHECK(cuCtxSetCurrent(context));
    return context;
}

static inline CUdeviceptr allocate(size_t size)
{
    CUdeviceptr address;

    CHECK(cuMemAlloc_v2(&address, size));
    return address;
}

/* Names a moment, at which a test looks at what is live. */
static inline void moment(const char *name)
{
    vramtrace_range_push(name);
    vramtrace_range_pop();
}

/* The list ends with an empty entry. */
static inline int run_scenario(const struct scenario *scenarios, char **argv)
{
    for (; argv[1] && scenarios->name; scenarios++) {
        if (strcmp(scenarios->name, argv[1]) == 0) {
            arguments = argv + 2;
            scenarios->run();
            return EXIT_SUCCESS;
        }
    }
    fprintf(stderr, "there is no such scenario\n");
    return EXIT_FAILURE;
}

#endif
