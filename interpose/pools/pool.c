#include "pools/pool.h"

#include "cuda/sampler.h"
#include "pools/adapters.h"
#include "stack/stack.h"
#include "support/table.h"
#include "writer/definitions.h"
#include "writer/live_state.h"
#include "writer/recorder.h"

/* Reading the clock at every request would be a good part of its cost. */
#define REQUESTS_BETWEEN_CLOCKS 128

#define MOST_STREAMS 65536

__thread struct pool_request this_request;

static PER_PROCESS struct table stream_numbers;
static PER_PROCESS uint32_t last_stream_number;

uint32_t pool_making_call(const struct device *device)
{
    uint32_t pool =
        this_request.pool_on ? this_request.pool_on(device) : adapters_claim_call(device);

    if (pool)
        this_request.grew_on = device;
    return pool;
}

uint32_t pool_request_stack(void)
{
    return this_request.stack ? this_request.stack : stack_capture();
}

void pool_end_request(const struct device *device)
{
    static __thread unsigned requests;
    const struct device *grew_on = this_request.grew_on;

    this_request = (struct pool_request){0};
    if (grew_on)
        sample_after_growth(grew_on);
    else if (device && ++requests % REQUESTS_BETWEEN_CLOCKS == 0)
        sample_now_and_then(device);
}

void pool_record_oom(const struct device *device, uint32_t pool, uint64_t requested,
                     uint64_t maybe_limit)
{
    struct vrt_record event = {VRT_POOL_OOM, .pool_oom = {pool, pool_request_stack(), requested,
                                                          this_request.refused_bytes, 0,
                                                          this_request.private_pool, maybe_limit,
                                                          this_request.layer, this_request.shape}};

    recorder_lock();
    event.pool_oom.stream = pool_stream_number(this_request.stream);
    recorder_unlock();
    this_request.refused_bytes = 0;
    record_oom(device, &event);
}

uint32_t pool_define(enum vrt_pool_kind kind, const struct device *device, const char *name,
                     uint32_t flags)
{
    uint32_t pool = define(
        &(struct vrt_record){VRT_POOL, .pool = {kind, device->id, define_string(name), flags}});

    if (!(flags & VRT_POOL_ON_HOST))
        live_state_place_pool(pool, device->id, kind);
    return pool;
}

uint32_t pool_stream_number(CUstream stream)
{
    if (!stream || stream == CU_STREAM_LEGACY)
        return 0;

    /* Thread ids are small, as no stream's address is. */
    uint64_t key = stream == CU_STREAM_PER_THREAD ? this_thread.id + 1 : (uintptr_t)stream;
    uint32_t *number = table_add_or_forget(&stream_numbers, key, sizeof *number, MOST_STREAMS);
    if (number && !*number)
        *number = ++last_stream_number;
    return number ? *number : 0;
}

void pool_add_segment(uint64_t pool, uint64_t address, uint64_t size, uint32_t stack,
                      bool is_expandable)
{
    record_locked(&(struct vrt_record){
        VRT_SEGMENT_ADD,
        .segment = {address, pool, stack, size, pool_stream_number(this_request.stream),
                    this_request.private_pool,
                    this_request.segment_flags | (is_expandable ? VRT_SEGMENT_EXPANDABLE : 0),
                    is_expandable ? this_request.page_size : 0}});
}

void pool_remove_segment(uint64_t pool, uint64_t address, uint64_t size, uint32_t stack)
{
    record_locked(
        &(struct vrt_record){VRT_SEGMENT_REMOVE, .segment = {address, pool, stack, size}});
}

void pool_free_block(enum vrt_kind kind, uint32_t pool, uint64_t address, uint32_t stack)
{
    if (live_state_has_block(pool, address))
        record_locked(&(struct vrt_record){kind, .block_free = {address, pool, stack}});
}

static void record_setting(uint32_t pool, const char *key, uint32_t value)
{
    record_locked(
        &(struct vrt_record){VRT_POOL_SETTING, .pool_setting = {pool, define_string(key), value}});
}

void pool_record_settings(uint32_t pool, uint32_t settings)
{
    record_setting(pool, "allocator_settings", settings);
}

void pool_record_size(uint32_t pool, const char *key, uint64_t bytes)
{
    record_setting(pool, key, define_number(bytes));
}

void pool_record_limit(uint32_t pool, uint64_t bytes)
{
    pool_record_size(pool, "limit", bytes);
}
