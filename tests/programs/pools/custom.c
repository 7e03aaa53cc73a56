/* Uses vramtrace.h's pool calls in the way that its argument names. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "abi/cuda_runtime.h"
#include "vramtrace.h"

#define MIB ((size_t)1 << 20)
#define THREADS 8
#define TURNS 500

static vramtrace_pool pool;

static char *grow(size_t bytes)
{
    void *memory = NULL;

    vramtrace_pool_grow_begin(pool);
    cudaMalloc(&memory, bytes); /* mark: grow */
    vramtrace_pool_grow_end();
    return memory;
}

static void *churn(void *unused)
{
    char *memory = grow(2 * MIB);

    for (int turn = 0; turn < TURNS; turn++) {
        vramtrace_pool_alloc(pool, memory, 1000, 1024);
        vramtrace_pool_free(pool, memory);
    }
    vramtrace_pool_alloc(pool, memory, MIB, MIB);
    return unused;
}

static void use_threads(void)
{
    pthread_t threads[THREADS];

    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, churn, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void shrink(void)
{
    char *first = grow(64 * MIB);
    void *direct;

    vramtrace_pool_alloc(pool, first, 10 * MIB, 16 * MIB);
    vramtrace_pool_alloc(pool, grow(32 * MIB), MIB, MIB);
    cudaMalloc(&direct, 8 * MIB);
    vramtrace_pool_free(pool, first);
    cudaFree(first);
}

static void misuse(void)
{
    char *memory = grow(2 * MIB);
    void *direct;

    vramtrace_pool_alloc(pool, memory, MIB, 0);
    vramtrace_pool_alloc(pool, NULL, MIB, MIB);
    vramtrace_pool_alloc(pool + 77, memory, MIB, MIB);
    vramtrace_pool_free(pool, memory + 1);
    vramtrace_pool_free(pool, memory);
    vramtrace_pool_free(pool, memory);
    vramtrace_pool_out_of_memory(pool + 77, MIB);
    vramtrace_pool_grow_end();
    pool = vramtrace_pool_create(NULL, 99);
    vramtrace_pool_alloc(pool, grow(4 * MIB), MIB, MIB);
    cudaMalloc(&direct, 8 * MIB);
}

static void report_only_growth(void)
{
    void *direct;

    grow(256 * MIB);
    grow(512 * MIB);
    cudaMalloc(&direct, 512 * MIB);
}

static void grow_by_setting(void)
{
    const char *mebibytes = getenv("ARENA_MIB");
    size_t bytes = mebibytes ? strtoul(mebibytes, NULL, 10) * MIB : MIB;

    if (!grow(bytes))
        vramtrace_pool_out_of_memory(pool, bytes);
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        {"threads", use_threads},   {"shrink", shrink},
        {"misuse", misuse},         {"only-growth", report_only_growth},
        {"sized", grow_by_setting},
    };

    cudaSetDevice(0);
    pool = vramtrace_pool_create("the arena", 0);
    printf("%u\n", pool);
    for (size_t i = 0; count == 2 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(arguments[1], cases[i].name) == 0) {
            cases[i].run();
            return EXIT_SUCCESS;
        }
    }
    return EXIT_FAILURE;
}
