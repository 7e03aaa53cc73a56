/* The pools from which ggml's CUDA kernels take their scratch memory. Each belongs to one stream,
 * and is only called through its virtual table. Weights, caches and compute buffers are not in
 * them: those come straight from the driver. */
#include "pools/adapters.h"
#include "pools/object_pools.h"
#include "support/patch.h"

#define HEADER_SLOTS 2
enum { DESTROY_SLOT, DESTROY_AND_DELETE_SLOT, ALLOCATE_SLOT, FREE_SLOT };

static struct pool_class {
    const char *table_name, *allocate_name, *free_name;
    void **table;
    void (*destroy_and_delete)(void *pool);
    void *(*allocate)(void *pool, size_t size, size_t *received);
    void (*free)(void *pool, void *block, size_t size);
} classes[] = {
#define POOL_CLASS(name)                                                           \
    {                                                                              \
        .table_name = "_ZTV" name, "_ZN" name "5allocEmPm", "_ZN" name "4freeEPvm" \
    }
    POOL_CLASS("18ggml_cuda_pool_vmm"),
    POOL_CLASS("18ggml_cuda_pool_leg"),
};

static const struct pool_class *class_of(const void *pool)
{
    return &classes[classes[0].table != *(void **const *)pool];
}

static void *allocate(void *pool, size_t size, size_t *received)
{
    object_pool_begin_request(pool, VRT_POOL_GGML, "ggml", size);
    this_request.ends_at_refusal = true;

    void *block = class_of(pool)->allocate(pool, size, received);
    KEEP_ERRNO;

    if (size)
        object_pool_add_block(pool, block, size, *received);
    pool_end_request(object_pool_of(pool).device);
    return block;
}

static void free_block(void *pool, void *block, size_t size)
{
    if (size)
        object_pool_free_block(pool, block);
    class_of(pool)->free(pool, block, size);
}

static void destroy_and_delete(void *pool)
{
    object_pool_forget(pool);
    class_of(pool)->destroy_and_delete(pool);
}

static void hook_class(const struct module *module, void *handle, struct pool_class *type)
{
    void **table = loader_symbol(handle, type->table_name);

    if (!table)
        return;
    table += HEADER_SLOTS;
    if (table[ALLOCATE_SLOT] != loader_symbol(handle, type->allocate_name) ||
        table[FREE_SLOT] != loader_symbol(handle, type->free_name))
        return;
    type->table = table;
    if (patch_slot(module, table + DESTROY_AND_DELETE_SLOT, destroy_and_delete,
                   (void **)&type->destroy_and_delete) &&
        patch_slot(module, table + FREE_SLOT, free_block, (void **)&type->free))
        patch_slot(module, table + ALLOCATE_SLOT, allocate, (void **)&type->allocate);
}

/* A pool that is not hooked is found by the analyzer, which says that it is closed. */
static bool attach(void)
{
    struct module module;
    void *handle = module_named("libggml-cuda", &module) ? loader_pin(module.path) : NULL;

    for (size_t i = 0; handle && i < COUNT_OF(classes); i++)
        hook_class(&module, handle, &classes[i]);
    return handle;
}

const struct adapter ggml_adapter = {.attach = attach, .waits_for_library = true};
