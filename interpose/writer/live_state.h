/* Follows the events, so that a checkpoint can restate what is live. The caller holds the lock. */
#ifndef VRAMTRACE_WRITER_LIVE_STATE_H
#define VRAMTRACE_WRITER_LIVE_STATE_H

#include <stdbool.h>

#include "writer/chunk.h"

/* Notes in the summary whether the event, which is in the chunk of that serial number, is an OOM or
 * set a new peak. */
void live_state_apply(const struct vrt_record *event, uint64_t chunk_serial,
                      struct event_summary *summary);

/* Says that the pool's memory is on this device. */
void live_state_place_pool(uint32_t pool, uint32_t device, enum vrt_pool_kind kind);

void live_state_restate(void (*emit)(const struct vrt_record *record, void *context),
                        void *context);

bool live_state_has_block(uint32_t pool, uint64_t address);
uint64_t live_state_allocated(uint32_t pool);

/* Whether a peak that still stands was set in one of these chunks. */
bool live_state_has_peak_in(uint64_t first_serial, uint64_t last_serial);

/* A block that is in use, or with pool 0 a direct allocation. Host memory has device 0. */
struct live_block {
    uint64_t address, size, requested, serial;
    uint32_t pool, device, stack, layer;
    bool is_pytorchs;
};

void live_state_each_block(void (*see)(const struct live_block *block, void *context),
                           void *context);

struct live_oom {
    uint64_t time, stack;
};

struct live_oom live_state_latest_oom(void);

#endif
