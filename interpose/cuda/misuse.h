/* What a check at the exit needs beyond the live blocks: the frees that the driver refused, and the
 * memory that only its context's end freed. The caller holds the lock. */
#ifndef VRAMTRACE_CUDA_MISUSE_H
#define VRAMTRACE_CUDA_MISUSE_H

#include <stdbool.h>

#include "trace_format.h"

/* An allocation of the driver's, or a block of one of its pools. */
struct target {
    uint64_t key, size;
    uint32_t stack;
    uint16_t device;
    uint8_t memory;
};

static inline bool target_holds(struct target target, uint64_t key)
{
    return key == target.key ||
           (target.memory != VRT_MEMORY_ARRAY && key - target.key < target.size);
}

/* Remembers a free for a while, so that a second one can name it. */
void misuse_note_free(struct target target, uint32_t stack);

/* `is_right_call` says that there was a block at the key, and that the call takes its kind. */
void misuse_record_bad_free(uint64_t key, uint32_t stack, bool is_right_call);

void misuse_record_abandoned(const struct vrt_driver_alloc *alloc);

#endif
