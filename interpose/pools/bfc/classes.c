/* Finds the classes by their symbols, and takes their virtual functions over. */
#include <stdatomic.h>

#include "pools/bfc/bfc.h"
#include "writer/recorder.h"

#define METHOD(name) "_ZN3tsl12BFCAllocator" name
#define CONST_METHOD(name) "_ZNK3tsl12BFCAllocator" name

/* An object points past the table's offset and type. Every class starts with its destructors. */
#define HEADER_SLOTS 2
enum { DESTROY_SLOT, DESTROY_AND_DELETE_SLOT, ADD_REGION_SLOT, REMOVE_REGION_SLOT };

#define MOST_SLOTS 32
#define MOST_CLASSES 32

static const char *const allocator_tables[] = {
    "_ZTVN3tsl12BFCAllocatorE",
    "_ZTVN10tensorflow15GPUBFCAllocatorE",
};

static const char *const source_tables[] = {
    "_ZTVN15stream_executor18DeviceMemAllocatorE",
    "_ZTVN15stream_executor23StreamExecutorAllocatorE",
    "_ZTVN10tensorflow18DeviceMemAllocatorE",
    "_ZTVN10tensorflow17BasicCPUAllocatorE",
};

/* Only one thread attaches at a time, and a class is complete before it is counted. */
static struct bfc_class classes[MOST_CLASSES];
static atomic_size_t class_count;

/* TensorFlow exports the symbols. JAX's plugin has them only in its full symbol table. */
struct library {
    const struct module *module;
    void *handle;
    struct symbol_table symbols;
};

const struct bfc_class *bfc_class_of(const void *object)
{
    const struct bfc_class *type = classes;

    while (type->virtual_table != *(void **const *)object && type + 1 < classes + class_count)
        type++;
    return type;
}

static void *find(const struct library *library, const char *name)
{
    return library->symbols.count ? symbol_table_find(&library->symbols, name).address
                                  : loader_symbol(library->handle, name);
}

static struct bfc_class *add_class(const struct library *library, struct bfc_class type,
                                   const char *table_name)
{
    void **table = find(library, table_name);

    if (!table || !module_contains(library->module, (uintptr_t)table) ||
        class_count == MOST_CLASSES)
        return NULL;
    type.virtual_table = table + HEADER_SLOTS;
    classes[class_count] = type;
    return &classes[class_count++];
}

static bool hook_source(const struct library *library, const char *table_name)
{
    struct bfc_class *type = add_class(library, (struct bfc_class){0}, table_name);

    return type &&
           patch_slot(library->module, type->virtual_table + REMOVE_REGION_SLOT, bfc_remove_region,
                      (void **)&type->remove_region) &&
           patch_slot(library->module, type->virtual_table + ADD_REGION_SLOT, bfc_add_region,
                      (void **)&type->add_region);
}

static bool hook_allocator(const struct library *library, struct bfc_class methods,
                           const char *table_name)
{
    const struct module *module = library->module;
    struct bfc_class *type = add_class(library, methods, table_name);

    if (!type)
        return false;

    struct symbol table = {type->virtual_table, MOST_SLOTS * sizeof(void *), table_name};
    void **allocate = virtual_slot(table, type->allocate);
    void **deallocate = virtual_slot(table, type->deallocate);
    return allocate && deallocate &&
           patch_slot(module, type->virtual_table + DESTROY_SLOT, bfc_destroy,
                      (void **)&type->destroy) &&
           patch_slot(module, type->virtual_table + DESTROY_AND_DELETE_SLOT, bfc_destroy_and_delete,
                      (void **)&type->destroy_and_delete) &&
           patch_slot(module, deallocate, bfc_deallocate, (void **)&type->deallocate) &&
           patch_slot(module, allocate, bfc_allocate, (void **)&type->allocate);
}

static bool hook_classes(const struct library *library, const char *framework)
{
    struct bfc_class methods = {
        .framework = framework,
        .allocate = find(library, METHOD("11AllocateRawEmmRKNS_20AllocationAttributesE")),
        .deallocate = find(library, METHOD("13DeallocateRawEPv")),
        .block_size = find(library, CONST_METHOD("13AllocatedSizeEPKv")),
        .statistics = find(library, METHOD("8GetStatsEv")),
        .memory = find(library, CONST_METHOD("13GetMemoryTypeEv")),
    };
    bool has_source = false;
    bool has_allocator = false;

    if (!methods.block_size || !methods.statistics || !methods.memory)
        return false;
    for (size_t i = 0; i < COUNT_OF(source_tables); i++)
        has_source |= hook_source(library, source_tables[i]);
    for (size_t i = 0; has_source && i < COUNT_OF(allocator_tables); i++)
        has_allocator |= hook_allocator(library, methods, allocator_tables[i]);
    return has_allocator;
}

void bfc_attach(const struct module *module, const char *framework)
{
    struct library library = {module, loader_pin(module->path), {0}};

    if (library.handle && !loader_symbol(library.handle, allocator_tables[0]))
        symbol_table_open(&library.symbols, module);
    if (!library.handle || !hook_classes(&library, framework)) {
        record_note("The tracer cannot see into %s's pool: %s is stripped or of an unknown "
                    "version. Its regions show as direct memory, and may be mostly idle.",
                    framework, module_file_name(module));
    }
    symbol_table_close(&library.symbols);
}
