/* Marks for a vramtrace trace: steps, named ranges and the blocks of your own memory pool.
 *
 * Copy this header into your project; there is no library to link (before glibc 2.34, add -ldl).
 * Without the tracer each call is a load and a branch. Any thread may make any call. */
#ifndef VRAMTRACE_H
#define VRAMTRACE_H

#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>

/* One allocator on one device. It is 0 without the tracer. */
typedef uint32_t vramtrace_pool;

/* Later versions only add to the end of this, and `size` tells how much of it there is. */
struct vramtrace_functions {
    size_t size;
    void (*step)(void);
    void (*range_push)(const char *name);
    void (*range_pop)(void);
    vramtrace_pool (*pool_create)(const char *name, int device);
    void (*pool_grow_begin)(vramtrace_pool pool);
    void (*pool_grow_end)(void);
    void (*pool_alloc)(vramtrace_pool pool, const void *block, size_t requested, size_t size);
    void (*pool_free)(vramtrace_pool pool, const void *block);
    void (*pool_out_of_memory)(vramtrace_pool pool, size_t requested);
    /* Writes all that was recorded, and returns the trace's path, or NULL if there is none yet. */
    const char *(*flush)(void);
};

/* NULL without the tracer. A weak symbol would not do: a program that is not position-independent
 * has its weak symbols settled when it is linked. */
static inline const struct vramtrace_functions *vramtrace_tracer(void)
{
    static const void *found = &found;
    const void *tracer = __atomic_load_n(&found, __ATOMIC_RELAXED);

    if (__builtin_expect(tracer == &found, 0)) {
        tracer = dlsym(NULL, "vramtrace_api");
        if (!tracer)
            dlerror();
        __atomic_store_n(&found, tracer, __ATOMIC_RELAXED);
    }
    return (const struct vramtrace_functions *)tracer;
}

/* Call it at the end of each iteration. */
static inline void vramtrace_step(void)
{
    if (vramtrace_tracer())
        vramtrace_tracer()->step();
}

/* Ranges nest within a thread. The name is copied. */
static inline void vramtrace_range_push(const char *name)
{
    if (vramtrace_tracer())
        vramtrace_tracer()->range_push(name);
}

static inline void vramtrace_range_pop(void)
{
    if (vramtrace_tracer())
        vramtrace_tracer()->range_pop();
}

/* Call it once CUDA is initialized. */
static inline vramtrace_pool vramtrace_pool_create(const char *name, int device)
{
    return vramtrace_tracer() ? vramtrace_tracer()->pool_create(name, device) : 0;
}

/* Device memory that this thread gets from CUDA between these two calls is the pool's. Giving it
 * back to CUDA needs no mark. */
static inline void vramtrace_pool_grow_begin(vramtrace_pool pool)
{
    if (vramtrace_tracer())
        vramtrace_tracer()->pool_grow_begin(pool);
}

static inline void vramtrace_pool_grow_end(void)
{
    if (vramtrace_tracer())
        vramtrace_tracer()->pool_grow_end();
}

/* The pool has handed out `size` bytes for a request of `requested`. */
static inline void vramtrace_pool_alloc(vramtrace_pool pool, const void *block, size_t requested,
                                        size_t size)
{
    if (vramtrace_tracer())
        vramtrace_tracer()->pool_alloc(pool, block, requested, size);
}

/* Call it before the block can be handed out again. */
static inline void vramtrace_pool_free(vramtrace_pool pool, const void *block)
{
    if (vramtrace_tracer())
        vramtrace_tracer()->pool_free(pool, block);
}

static inline void vramtrace_pool_out_of_memory(vramtrace_pool pool, size_t requested)
{
    if (vramtrace_tracer())
        vramtrace_tracer()->pool_out_of_memory(pool, requested);
}

#endif
