#include "cuda/driver_pools.h"

#include <stdatomic.h>

#include "cuda/capture.h"
#include "cuda/frees.h"
#include "cuda/sampler.h"
#include "pools/adapters.h"
#include "pools/pool.h"
#include "probe/looks.h"
#include "stack/stack.h"
#include "support/table.h"
#include "writer/definitions.h"
#include "writer/live_state.h"
#include "writer/recorder.h"

#define MOST_REFRESHED 64

struct known_pool {
    struct driver_pool pool;
    uint32_t id; /* 0 until it is used. */
    bool on_host;
    uint64_t reserved;
};

static PER_PROCESS struct table pools;
static PER_PROCESS struct table blocks;
static PER_PROCESS struct table destroyed_pools; /* By id, until their last block is freed. */
static PER_PROCESS atomic_bool has_pools;

static uint64_t key_of(struct driver_pool pool)
{
    return pool.handle ? (uintptr_t)pool.handle : (uintptr_t)pool.device;
}

static struct known_pool *remember(struct driver_pool pool)
{
    struct known_pool *known = table_add(&pools, key_of(pool), sizeof *known);

    if (known && !known->pool.device)
        known->pool = pool;
    return known;
}

static struct known_pool *use(struct driver_pool pool)
{
    struct known_pool *known = remember(pool);

    if (known && !known->id) {
        known->id = pool_define(pool.handle ? VRT_POOL_STREAM_ORDERED : VRT_POOL_GRAPH,
                                known->pool.device, pool.handle ? "cudaMallocAsync" : "CUDA graphs",
                                VRT_POOL_HIDES_SEGMENTS | VRT_POOL_HIDES_PENDING_FREES |
                                    (known->on_host ? VRT_POOL_ON_HOST : 0));
        has_pools = true;
    }
    return known;
}

void driver_pool_created(struct driver_pool pool, bool on_host)
{
    recorder_lock();

    struct known_pool *known = pool.device ? remember(pool) : NULL;
    if (known)
        known->on_host = on_host;
    recorder_unlock();
}

bool driver_pool_locate(CUmemoryPool handle, const struct device **device)
{
    recorder_lock();

    const struct known_pool *known = table_find(&pools, (uintptr_t)handle);
    *device = known && !known->on_host ? known->pool.device : NULL;
    recorder_unlock();
    return known;
}

static void record_totals(uint32_t id, uint64_t reserved)
{
    record_locked(&(struct vrt_record){VRT_POOL_TOTALS,
                                       .pool_totals = {id, live_state_allocated(id), reserved}});
}

static void retire_if_empty(uint32_t id)
{
    void *destroyed = table_find(&destroyed_pools, id);

    if (destroyed && !live_state_allocated(id)) {
        record_totals(id, 0);
        table_remove(&destroyed_pools, destroyed);
    }
}

void driver_pool_destroyed(CUmemoryPool handle)
{
    recorder_lock();

    struct known_pool *known = table_find(&pools, (uintptr_t)handle);
    if (known) {
        if (!known->on_host)
            sampler_count(known->pool.device->id, -(int64_t)known->reserved);
        if (table_add(&destroyed_pools, known->id, 0))
            retire_if_empty(known->id);
        table_remove(&pools, known);
    }
    recorder_unlock();
}

/* Asking in the default mode would invalidate another stream's capture. */
static bool ask(struct driver_pool pool, CUmemPool_attribute of_pool,
                CUgraphMem_attribute of_graphs, uint64_t *bytes)
{
    CUstreamCaptureMode mode = capture_relax();
    CUresult result =
        pool.handle ? DRIVER(cuMemPoolGetAttribute, pool.handle, of_pool, bytes)
                    : DRIVER(cuDeviceGetGraphMemAttribute, pool.device->ordinal, of_graphs, bytes);

    capture_restore(mode);
    return result == CUDA_SUCCESS;
}

static bool ask_reserved(struct driver_pool pool, uint64_t *bytes)
{
    return ask(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT,
               bytes);
}

static uint64_t idle_bytes(struct driver_pool pool)
{
    uint64_t reserved;
    uint64_t used;

    if (!ask_reserved(pool, &reserved) ||
        !ask(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, CU_GRAPH_MEM_ATTR_USED_MEM_CURRENT, &used))
        return 0;
    return reserved > used ? reserved - used : 0;
}

uint64_t driver_pool_growth_for(struct driver_pool pool, uint64_t size)
{
    uint64_t idle = idle_bytes(pool);

    return size > idle ? size - idle : 0;
}

/* The answer can be stale by the time that it is recorded, but never less than is in use. */
static bool set_reserved(struct known_pool *known, uint64_t reserved, uint64_t incoming)
{
    uint64_t needed = live_state_allocated(known->id) + incoming;
    uint64_t before = known->reserved;

    known->reserved = reserved > needed ? reserved : needed;
    if (!known->on_host)
        sampler_count(known->pool.device->id, (int64_t)(known->reserved - before));
    if (known->reserved != before)
        record_totals(known->id, known->reserved);
    return known->reserved > before;
}

static void record_free(CUdeviceptr address, struct driver_block *block, uint32_t stack)
{
    record_locked(
        &(struct vrt_record){VRT_BLOCK_FREE, .block_free = {address, block->pool, stack}});
    retire_if_empty(block->pool);
}

static void record_block(CUdeviceptr address, const struct driver_block *block)
{
    struct driver_block *kept = table_add(&blocks, address, sizeof *kept);

    if (!kept)
        return;
    *kept = *block;
    record_locked(&(struct vrt_record){
        VRT_BLOCK_ALLOC,
        .block_alloc = {address, block->pool, block->stack, block->size, 0,
                        pool_stream_number(block->stream), 0, block->layer, block->shape}});
}

static bool has_grown(struct driver_pool pool, uint64_t reserved)
{
    recorder_lock();

    const struct known_pool *known = table_find(&pools, key_of(pool));
    bool grown = reserved > (known ? known->reserved : 0);
    recorder_unlock();
    return grown;
}

void driver_pool_add_block(struct driver_pool pool, CUdeviceptr address, struct driver_block block)
{
    uint64_t reserved = 0;
    bool grew = false;

    if (!pool.device)
        return;
    ask_reserved(pool, &reserved);
    if (has_grown(pool, reserved))
        driver_pools_refresh_beside(pool);
    block.layer = torch_layer_of_request(false);
    recorder_lock();
    frees_settle();

    /* A graph that is launched again frees what its last launch left. */
    struct driver_block *previous = table_find(&blocks, address);
    if (previous)
        record_free(address, previous, block.stack);

    struct known_pool *known = use(pool);
    if (known) {
        block.pool = known->id;
        block.device = known->on_host ? 0 : (uint16_t)known->pool.device->id;
        block.shape = torch_shape_of(block.size, false);
        grew = set_reserved(known, reserved, block.size);
        record_block(address, &block);
        look_follow_growth(live_state_allocated(block.pool));
    }
    recorder_unlock();
    if (grew)
        sample_after_growth(pool.device);
}

struct driver_block driver_pools_block_at(CUdeviceptr address)
{
    const struct driver_block *block = table_find(&blocks, address);

    return block ? *block : (struct driver_block){0};
}

static struct target target_of(const struct driver_block *kept)
{
    return (struct target){table_key_of(kept), kept->size, kept->stack, kept->device,
                           VRT_MEMORY_DEVICE};
}

struct target driver_pools_block_holding(CUdeviceptr address)
{
    for (const struct driver_block *kept = NULL; (kept = table_next(&blocks, kept));) {
        if (target_holds(target_of(kept), address))
            return target_of(kept);
    }
    return (struct target){0};
}

bool driver_pools_drop_block(CUdeviceptr address, uint32_t stack)
{
    struct driver_block *block = table_find(&blocks, address);

    if (!block)
        return false;
    misuse_note_free(target_of(block), stack);
    record_free(address, block, stack);
    table_remove(&blocks, block);
    return true;
}

void driver_pools_restore_block(CUdeviceptr address, const struct driver_block *dropped)
{
    record_block(address, dropped);
}

void driver_pools_remove_block(CUdeviceptr address)
{
    if (!has_pools)
        return;

    uint32_t stack = stack_capture();
    recorder_lock();
    driver_pools_drop_block(address, stack);
    recorder_unlock();
}

void driver_pool_refresh(struct driver_pool pool)
{
    uint64_t reserved;

    if (!pool.device || !ask_reserved(pool, &reserved))
        return;
    recorder_lock();

    /* Another thread may have destroyed the pool by now. */
    struct known_pool *known = table_find(&pools, key_of(pool));
    if (known ? known->id || reserved : reserved && !pool.handle)
        known = use(pool);
    if (known && known->id)
        set_reserved(known, reserved, 0);
    recorder_unlock();
}

/* Returns how many pools hold memory that they are not using. */
static size_t list_idle(struct driver_pool idle[static MOST_REFRESHED])
{
    size_t count = 0;

    if (!has_pools)
        return 0;
    recorder_lock();
    for (const struct known_pool *known = NULL;
         count < MOST_REFRESHED && (known = table_next(&pools, known));) {
        if (known->reserved && known->reserved > live_state_allocated(known->id))
            idle[count++] = known->pool;
    }
    recorder_unlock();
    return count;
}

void driver_pools_refresh_beside(struct driver_pool spared)
{
    struct driver_pool idle[MOST_REFRESHED];

    for (size_t count = list_idle(idle); count > 0; count--) {
        if (key_of(idle[count - 1]) != key_of(spared))
            driver_pool_refresh(idle[count - 1]);
    }
}

void driver_pools_refresh(void)
{
    driver_pools_refresh_beside((struct driver_pool){0});
}

bool driver_pools_trim_beside(struct driver_pool spared)
{
    struct driver_pool idle[MOST_REFRESHED];
    const struct device *card;
    bool trimmed = false;

    for (size_t count = list_idle(idle); count > 0; count--) {
        CUmemoryPool handle = idle[count - 1].handle;

        if (!handle || handle == spared.handle || !driver_pool_locate(handle, &card) ||
            card != spared.device)
            continue;

        CUstreamCaptureMode mode = capture_relax();
        trimmed |= DRIVER(cuMemPoolTrimTo, handle, 0) == CUDA_SUCCESS;
        capture_restore(mode);
        driver_pool_refresh(idle[count - 1]);
    }
    return trimmed;
}
