/* Stream-ordered allocation. The real driver remaps a pool's pages to serve a request, so a pool
 * here has no fragmentation: it reserves what it uses, in granules, and keeps that until it is
 * trimmed or a synchronisation applies its release threshold. */
#include "driver/pool.h"

#include "driver/context.h"
#include "driver/graph.h"

/* A place is a device or the host, with either type of allocation. */
struct place {
    CUmemoryPool fallback;
    CUmemoryPool chosen;
};

static LIST_HEAD(, CUmemPoolHandle_st) pools;
static struct place places[1 + SIMULATOR_MOST_GPUS][2];

CUresult pool_check(CUmemoryPool pool)
{
    REQUIRE_VALUE(object_is(OBJECT_POOL, pool) && !pool->destroyed);
    return CUDA_SUCCESS;
}

#define POOL_ENTER(pool) \
    DRIVER_ENTER();      \
    TRY(pool_check(pool))

void pools_release_excess(void)
{
    for (CUmemoryPool pool = LIST_FIRST(&pools); pool; pool = LIST_NEXT(pool, link))
        budget_trim(&pool->budget, pool->release_threshold);
}

void pools_release_idle(CUdevice device)
{
    for (CUmemoryPool pool = LIST_FIRST(&pools); pool; pool = LIST_NEXT(pool, link)) {
        if (pool->budget.device == device)
            budget_trim(&pool->budget, 0);
    }
}

static CUresult check_type(CUmemAllocationType type)
{
    REQUIRE_VALUE(type == CU_MEM_ALLOCATION_TYPE_PINNED || type == CU_MEM_ALLOCATION_TYPE_MANAGED);
    return CUDA_SUCCESS;
}

CUresult cuMemPoolCreate(CUmemoryPool *created, const CUmemPoolProps *properties)
{
    DRIVER_ENTER();
    CUdevice device = NO_DEVICE;
    REQUIRE_VALUE(created && properties);
    TRY(check_type(properties->allocType));
    if (properties->allocType == CU_MEM_ALLOCATION_TYPE_PINNED)
        TRY(device_of_location(&properties->location, &device));
    CUmemoryPool pool = object_new(OBJECT_POOL, sizeof *pool);
    *pool = (struct CUmemPoolHandle_st){
        .properties = *properties,
        .budget = {.device = device, .granule = POOL_GRANULE},
        .reuse_policies = {0, 1, 1, 1},
    };
    LIST_INSERT_HEAD(&pools, pool, link);
    *created = pool;
    return CUDA_SUCCESS;
}

/* A destroyed pool lasts until its last allocation is freed. */
static void delete_if_finished(CUmemoryPool pool)
{
    if (!pool->destroyed || pool->budget.used)
        return;
    budget_trim(&pool->budget, 0);
    LIST_REMOVE(pool, link);
    object_delete(OBJECT_POOL, pool);
}

CUresult cuMemPoolDestroy(CUmemoryPool pool)
{
    POOL_ENTER(pool);
    REQUIRE_VALUE(!pool->is_default);
    for (size_t index = 0; index < COUNT_OF(places); index++) {
        for (size_t type = 0; type < COUNT_OF(places[index]); type++) {
            if (places[index][type].chosen == pool)
                places[index][type].chosen = places[index][type].fallback;
        }
    }
    pool->destroyed = true;
    delete_if_finished(pool);
    return CUDA_SUCCESS;
}

static CUresult find_place(const CUmemLocation *location, CUmemAllocationType type,
                           struct place **found)
{
    CUdevice device;
    TRY(check_type(type));
    TRY(device_of_location(location, &device));
    struct place *place = &places[device - NO_DEVICE][type == CU_MEM_ALLOCATION_TYPE_MANAGED];
    if (!place->fallback) {
        CUmemPoolProps properties = {.allocType = type, .location = *location};
        TRY(cuMemPoolCreate(&place->fallback, &properties));
        place->fallback->is_default = true;
        place->chosen = place->fallback;
    }
    *found = place;
    return CUDA_SUCCESS;
}

static CUresult get_pool(CUmemoryPool *pool, const CUmemLocation *location,
                         CUmemAllocationType type, bool wants_default)
{
    DRIVER_ENTER();
    struct place *place;
    REQUIRE_VALUE(pool);
    TRY(find_place(location, type, &place));
    *pool = wants_default ? place->fallback : place->chosen;
    return CUDA_SUCCESS;
}

CUresult cuMemGetDefaultMemPool(CUmemoryPool *pool, CUmemLocation *location,
                                CUmemAllocationType type)
{
    return get_pool(pool, location, type, true);
}

CUresult cuMemGetMemPool(CUmemoryPool *pool, CUmemLocation *location, CUmemAllocationType type)
{
    return get_pool(pool, location, type, false);
}

CUresult cuMemSetMemPool(CUmemLocation *location, CUmemAllocationType type, CUmemoryPool pool)
{
    POOL_ENTER(pool);
    struct place *place;
    TRY(find_place(location, type, &place));
    REQUIRE_VALUE(pool->budget.device == place->fallback->budget.device && !pool->is_imported);
    place->chosen = pool;
    return CUDA_SUCCESS;
}

#define ON_DEVICE(device) \
    &(CUmemLocation){CU_MEM_LOCATION_TYPE_DEVICE, device}, CU_MEM_ALLOCATION_TYPE_PINNED

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool *pool, CUdevice device)
{
    return cuMemGetDefaultMemPool(pool, ON_DEVICE(device));
}

CUresult cuDeviceGetMemPool(CUmemoryPool *pool, CUdevice device)
{
    return cuMemGetMemPool(pool, ON_DEVICE(device));
}

CUresult cuDeviceSetMemPool(CUdevice device, CUmemoryPool pool)
{
    return cuMemSetMemPool(ON_DEVICE(device), pool);
}

CUresult cuMemPoolTrimTo(CUmemoryPool pool, size_t keep)
{
    POOL_ENTER(pool);
    TRY(capture_check_unsafe_call());
    budget_trim(&pool->budget, keep);
    return CUDA_SUCCESS;
}

CUresult cuMemPoolGetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void *value)
{
    POOL_ENTER(pool);
    const cuuint64_t sizes[] = {
        [CU_MEMPOOL_ATTR_RELEASE_THRESHOLD] = pool->release_threshold,
        [CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT] = pool->budget.reserved,
        [CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH] = pool->budget.reserved_high,
        [CU_MEMPOOL_ATTR_USED_MEM_CURRENT] = pool->budget.used,
        [CU_MEMPOOL_ATTR_USED_MEM_HIGH] = pool->budget.used_high,
    };
    REQUIRE_VALUE(value && attribute > 0 && attribute < COUNT_OF(sizes));
    TRY(capture_check_unsafe_call());
    if (attribute < COUNT_OF(pool->reuse_policies))
        *(int *)value = pool->reuse_policies[attribute];
    else
        *(cuuint64_t *)value = sizes[attribute];
    return CUDA_SUCCESS;
}

CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void *value)
{
    POOL_ENTER(pool);
    REQUIRE_VALUE(value && attribute > 0);
    TRY(capture_check_unsafe_call());
    if (attribute < COUNT_OF(pool->reuse_policies)) {
        pool->reuse_policies[attribute] = *(const int *)value;
    } else if (attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD) {
        pool->release_threshold = *(const cuuint64_t *)value;
    } else {
        bool is_used = attribute == CU_MEMPOOL_ATTR_USED_MEM_HIGH;
        REQUIRE_VALUE(is_used || attribute == CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH);
        return budget_reset_high_mark(&pool->budget, is_used, value);
    }
    return CUDA_SUCCESS;
}

CUresult cuMemPoolSetAccess(CUmemoryPool pool, const CUmemAccessDesc *rules, size_t count)
{
    POOL_ENTER(pool);
    return access_rules_check(rules, count);
}

static CUresult allocate(CUmemoryPool pool, size_t size, CUdeviceptr *address)
{
    CUdevice device = pool->budget.device;
    size_t limit = pool->properties.maxSize;
    REQUIRE(!limit || size <= limit - pool->budget.used, CUDA_ERROR_OUT_OF_MEMORY);
    struct region *region = device == NO_DEVICE ? region_place_on_host(REGION_POOLED, device, size)
                                                : region_place(REGION_POOLED, device, size);
    REQUIRE(region, CUDA_ERROR_OUT_OF_MEMORY);
    CUresult result = budget_take(&pool->budget, size);
    if (result) {
        region_remove(region);
        return result;
    }
    region->pool = pool;
    *address = region->range.start;
    return CUDA_SUCCESS;
}

void pool_free(struct region *region)
{
    CUmemoryPool pool = region->pool;
    pool->budget.used -= region->range.size;
    region_remove(region);
    delete_if_finished(pool);
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr *address, size_t size, CUmemoryPool pool,
                                 CUstream stream)
{
    POOL_ENTER(pool);
    CUgraphNode captured;
    REQUIRE_VALUE(address);
    REQUIRE(!pool->is_imported, CUDA_ERROR_NOT_PERMITTED);
    *address = 0;
    if (size == 0)
        return CUDA_SUCCESS;
    TRY(stream_submit(stream, CU_GRAPH_NODE_TYPE_MEM_ALLOC, &captured));
    if (!captured)
        return allocate(pool, size, address);
    TRY(graph_memory_plan(captured, pool->budget.device, size));
    *address = captured->address;
    return CUDA_SUCCESS;
}

CUresult cuMemAllocAsync(CUdeviceptr *address, size_t size, CUstream stream)
{
    DRIVER_ENTER();
    CUcontext context;
    CUmemoryPool pool;
    TRY(cuStreamGetCtx(stream, &context));
    TRY(cuDeviceGetMemPool(&pool, context->device));
    return cuMemAllocFromPoolAsync(address, size, pool, stream);
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream)
{
    DRIVER_ENTER();
    CUgraphNode captured;
    CUstreamCaptureStatus capturing;
    TRY(cuStreamIsCapturing(stream, &capturing));
    if (!address)
        return CUDA_SUCCESS;
    struct region *region = region_starting_at(address);
    REQUIRE_VALUE(region);
    REQUIRE_VALUE(capturing ? region->kind == REGION_GRAPH : region_can_be_freed(region));
    TRY(stream_submit(stream, CU_GRAPH_NODE_TYPE_MEM_FREE, &captured));
    if (captured)
        captured->address = address;
    else
        region_free(region);
    return CUDA_SUCCESS;
}
