/* RMM's pool_memory_resource. Its search for a block is inlined into every library that uses it,
 * and each of those imports from librmm.so the functions that cut a block and take it back. The
 * pool holds its lock across them, so the records are in its own order. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "calling_convention.h"
#include "pools/adapters.h"
#include "pools/object_pools.h"
#include "support/patch.h"

/* Each release has a namespace of its own, so that two can share a process. */
#define ANY_POOL_CLASS "_ZN3rmm*2mr6detail25pool_memory_resource_impl"
#define RELEASE "7releaseEv"

struct block {
    void *address;
    size_t size;
};

static RETURNS_OBJECT((*real_cut), void *pool, const struct block *from, size_t size);
static RETURNS_OBJECT((*real_take_back), void *pool, void *block, size_t size);
static RETURNS_OBJECT((*real_grow), void *pool, size_t wanted, size_t least, word stream);
static void (*real_start)(void *pool, size_t size, size_t limit, word has_limit);
static void (*real_release)(void *pool);

static char pool_class[128];

static RETURNS_OBJECT(cut, void *pool, const struct block *from, size_t size)
{
    object_pool_add_block(pool, from->address, size, size);
    return FORWARD_OBJECT(real_cut, pool, from, size);
}

static RETURNS_OBJECT(take_back, void *pool, void *block, size_t size)
{
    object_pool_free_block(pool, block);
    return FORWARD_OBJECT(real_take_back, pool, block, size);
}

/* The pool throws when it gives up. */
static void end_growth(void *const *added)
{
    KEEP_ERRNO;

    if (!*added && this_request.pool_on)
        object_pool_give_up();
    pool_end_request(NULL);
}

static RETURNS_OBJECT(grow, void *pool, size_t wanted, size_t least, word stream)
{
    __attribute__((cleanup(end_growth))) void *added = NULL;

    object_pool_begin_request(pool, VRT_POOL_RMM, "RMM", least);
    added = FORWARD_OBJECT(real_grow, pool, wanted, least, stream);
    return added;
}

/* The last two are a std::optional, whose flag is one byte. */
static void start(void *pool, size_t size, size_t limit, word has_limit)
{
    object_pool_forget(pool);
    object_pool_set_limit(pool, (uint8_t)has_limit ? limit : 0);
    real_start(pool, size, limit, has_limit);
}

static void release(void *pool)
{
    real_release(pool);
    object_pool_forget(pool);
}

static bool hook(const struct module *module, const char *method, void *replacement, void *original)
{
    char pattern[sizeof pool_class + 64];

    snprintf(pattern, sizeof pattern, "%s%s", pool_class, method);
    return patch_import(module, pattern, replacement, original);
}

/* A pool that is not hooked is found by the analyzer, which says that it is closed. */
static bool hook_library(const struct module *library)
{
    const char *name = import_named(library, ANY_POOL_CLASS RELEASE);

    if (!name)
        return false;
    snprintf(pool_class, sizeof pool_class, "%.*s", (int)(strlen(name) - strlen(RELEASE)), name);
    return hook(library, RELEASE, release, &real_release) &&
           hook(library, "15initialize_poolEmSt8optionalImE", start, &real_start) &&
           hook(library, "13try_to_expandEmmN*stream_*E", grow, &real_grow);
}

/* Another thread may still be relocating it. The vDSO has no file, and its table is not relocated.
 */
static bool is_complete(const struct module *module)
{
    void *handle = !*module->path || strchr(module->path, '/') ? loader_pin(module->path) : NULL;

    if (handle)
        dlclose(handle);
    return handle;
}

static void hook_users(void)
{
    static size_t seen;
    static uint64_t unloads;
    struct module module;

    if (unloads != loader_unloads())
        seen = 0;
    unloads = loader_unloads();
    for (; module_at(seen, &module); seen++) {
        if (is_complete(&module) && hook(&module, "10free_blockEPvm", take_back, &real_take_back))
            hook(&module, "19allocate_from_blockERK*5blockEm", cut, &real_cut);
    }
}

/* Another user of the pool can be loaded at any time. */
static bool attach(void)
{
    struct module library;

    if (!*pool_class) {
        if (!module_named("librmm.so", &library) || !loader_pin(library.path))
            return false;
        if (!hook_library(&library))
            return true;
    }
    hook_users();
    return false;
}

const struct adapter rmm_adapter = {.attach = attach, .waits_for_library = true};
