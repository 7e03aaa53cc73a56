/* How PyTorch's caching allocator sizes its blocks and segments. */
#ifndef VRAMTRACE_READ_PYTORCH_SIZES_H
#define VRAMTRACE_READ_PYTORCH_SIZES_H

#include <stdbool.h>
#include <stdint.h>

#define PYTORCH_SMALLEST_BLOCK ((uint64_t)512)
/* Requests up to this go to the small pool, and a large block keeps a remainder up to this. */
#define PYTORCH_SMALL_SIZE ((uint64_t)1 << 20)
#define PYTORCH_SMALL_SEGMENT ((uint64_t)2 << 20)
#define PYTORCH_LARGE_SEGMENT ((uint64_t)20 << 20)
/* From here on a request gets a segment of its own size. */
#define PYTORCH_OWN_SEGMENT_SIZE ((uint64_t)10 << 20)
#define PYTORCH_ROUNDING_INTERVALS 16

/* roundup_power2_divisions, for sizes from 1 MiB, 2 MiB, 4 MiB and so on. Zeroed is the default. */
struct pytorch_rounding {
    uint32_t divisions[PYTORCH_ROUNDING_INTERVALS];
};

static inline uint64_t round_up_to(uint64_t size, uint64_t step)
{
    return (size + step - 1) / step * step;
}

static inline uint64_t pytorch_round_request(const struct pytorch_rounding *rounding, uint64_t size)
{
    if (size <= PYTORCH_SMALLEST_BLOCK)
        return PYTORCH_SMALLEST_BLOCK;

    int magnitude = 63 - __builtin_clzll(size);
    int interval = magnitude < 20 ? 0 : magnitude - 20;
    uint32_t divisions =
        rounding->divisions[interval < PYTORCH_ROUNDING_INTERVALS ? interval
                                                                  : PYTORCH_ROUNDING_INTERVALS - 1];
    if (divisions > 1 && size > PYTORCH_SMALLEST_BLOCK * divisions)
        return round_up_to(size, (uint64_t)1 << (magnitude - (31 - __builtin_clz(divisions))));
    return round_up_to(size, PYTORCH_SMALLEST_BLOCK);
}

/* Of an expandable segment, under the default settings. */
static inline uint64_t pytorch_page_size(bool is_small)
{
    return is_small ? PYTORCH_SMALL_SEGMENT : PYTORCH_LARGE_SEGMENT;
}

static inline uint64_t pytorch_segment_size(uint64_t rounded)
{
    if (rounded <= PYTORCH_SMALL_SIZE)
        return PYTORCH_SMALL_SEGMENT;
    return rounded < PYTORCH_OWN_SEGMENT_SIZE ? PYTORCH_LARGE_SEGMENT
                                              : round_up_to(rounded, PYTORCH_SMALL_SEGMENT);
}

#endif
