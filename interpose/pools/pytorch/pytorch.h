/* PyTorch's caching allocator, seen from C.
 *
 *   attach.c         finds the allocator, and wraps its requests
 *   blocks.c         records blocks and OOMs, from the two reports that every version makes
 *   tracker.c        adds segments and deferred frees, from the trace that 2.2 and later offer
 *   deferred_frees.c works deferred frees out from CUDA events, where there is no tracker
 *   private_pools.c  follows the pools of graphs and of MemPool
 *   settings.c       follows memory fractions, settings and empty_cache
 *   environment.c    tells which of the environment's settings took effect
 *   backward.c       lends the stack of backward() to the autograd threads
 *   nodes.c          tells which layer a node of the backward pass is for
 *   shapes.c         tells which tensor a request is for
 *   safe_points.c    lets the probe look at the program
 *
 * A wrapper forwards more words than any version's function takes, so it need not know them all. */
#ifndef VRAMTRACE_POOLS_PYTORCH_H
#define VRAMTRACE_POOLS_PYTORCH_H

#include "calling_convention.h"
#include "pools/adapters.h"
#include "pools/pool.h"
#include "support/patch.h"

#define TORCH_NAMESPACE "3c104cuda20CUDACachingAllocator"
#define TORCH_SMALL_REQUEST ((uint64_t)1 << 20)
#define TORCH_SETTINGS_SIZE 1024

/* libc10_cuda.so, while it is being attached to. */
struct torch_library {
    struct module module;
    struct symbol_table symbols;
    struct symbol virtual_table;
    void *allocator;
};

/* `name` is the method's mangled name and the start of its parameters, such as "8allocateEm". */
struct symbol torch_method(const struct torch_library *library, const char *name);
bool torch_wrap_method(const struct torch_library *library, const char *name, void *wrapper,
                       void *original);

bool torch_grad_is_off(void); /* For this thread. */
void torch_describe(void);    /* The version and the settings. With the lock. */

/* libstdc++'s std::function. */
struct std_function {
    word storage[2];
    bool (*manage)(struct std_function *to, const struct std_function *from, int operation);
    void *invoke;
};

enum { STD_FUNCTION_CLONE = 2, STD_FUNCTION_DESTROY = 3 };

/* blocks.c */
bool torch_blocks_attach(const struct torch_library *library);
uint32_t torch_pool_on(const struct device *device);
uint32_t torch_pool_if_used(int ordinal);
void torch_record_oom(int ordinal, uint64_t size,
                      const struct vrt_pool_totals *totals); /* Or NULL. */

/* What the thread's allocation or free has shown before PyTorch reports it. */
struct torch_progress {
    uint64_t address;
    bool is_deferred;
    const struct device *device; /* Of the thread's latest block. */
};

extern __thread struct torch_progress torch_progress;

/* Ends a deferred free. */
void torch_complete_free(int ordinal, uint64_t address);

/* tracker.c */
bool torch_tracker_find(const struct torch_library *library);
void torch_tracker_start(void *allocator);
bool torch_tracker_is_on(void);
void torch_tracker_distrust(void);

/* deferred_frees.c */
bool torch_deferred_frees_attach(const struct torch_library *library);
bool torch_deferred_frees_claim(int ordinal, uint64_t address);

/* private_pools.c */
bool torch_private_pools_attach(const struct torch_library *library);
uint32_t torch_private_pool_of_stream(CUstream stream);

/* settings.c */
void torch_settings_attach(const struct torch_library *library);
void torch_settings_attach_python(const struct module *bindings);
void torch_settings_describe(const struct device *device, uint32_t pool); /* With the lock. */
uint64_t torch_maybe_limit(const struct device *device);
bool torch_is_caching(void);
bool torch_settings_were_changed_to(const char *text);

/* environment.c */
void torch_environment_attach(const struct torch_library *library, void *handle,
                              const char *version);
const char *torch_initial_settings(void); /* What PyTorch read, or "". */
void torch_environment_describe(void);    /* With the lock. */
void torch_environment_check(void);       /* Notes a variable that has no effect. */
bool torch_environment_stops_caching(void);

/* backward.c */
bool torch_backward_attach(const struct module *bindings);

/* nodes.c */
bool torch_nodes_attach(const struct module *bindings);
uint32_t torch_node_enter(const word *node); /* Returns what leaving it needs. */
void torch_node_leave(const uint32_t *outer);

/* shapes.c */
bool torch_shapes_attach(const struct module *kernels);

/* safe_points.c */
bool torch_safe_points_attach(const struct module *bindings);

#endif
