#include "nccl/plan.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_CHANNELS = 64,
    NETWORK_CHANNELS = 16, /* Two for each of eight adapters. */
    PCIE_CHANNELS = 2,
    TABLES_PER_CHANNEL = 3,
    COMMUNICATOR_TABLES = 2,
    SHARED_STEPS = 16,
};

#define FLAG_BYTES (4 * KIB)
#define LOW_LATENCY_BYTES (512 * KIB + 4800 * KIB)
#define SWITCH_BUFFER_BYTES MIB

struct generation {
    int compute_major;
    size_t channels, peer_channels, switch_channels; /* Over NVLink. */
    size_t code_mib, frame_bytes;                    /* As cuobjdump reads them from libnccl. */
};

static const struct generation *generation_of(const struct gpu_profile *card)
{
    static const struct generation generations[] = {
        {10, 32, 32, 24, 110, 2040},
        {9, 24, 32, 16, 98, 1976},
        {8, 24, 32, 0, 44, 1512},
        {0, 12, 4, 0, 44, 1040},
    };
    const struct generation *generation = generations;
    while (generation->compute_major > card->compute_major)
        generation++;
    return generation;
}

static size_t setting(const char *name, size_t fallback)
{
    const char *text = getenv(name);
    char *end = NULL;
    long long value = text ? strtoll(text, &end, 0) : -1;
    return value >= 0 && end != text ? (size_t)value : fallback;
}

static bool has_nvlink(const struct gpu_profile *card)
{
    return card->compute_minor == 0 && card->compute_major <= 10 && !strstr(card->product, "PCIE");
}

static size_t power_of_two_above(size_t number)
{
    size_t power = 1;
    while (power < number)
        power *= 2;
    return power;
}

struct shape {
    const struct generation *generation;
    bool is_linked; /* Otherwise the buffers between cards are in host memory. */
    bool spans_machines;
    size_t channels;
};

static size_t channel_count(const struct shape *shape, int rank_count)
{
    size_t channels = rank_count == 1     ? MOST_CHANNELS
                      : !shape->is_linked ? PCIE_CHANNELS
                      : shape->spans_machines
                          ? smaller(NETWORK_CHANNELS, shape->generation->channels)
                          : shape->generation->channels;
    channels = smaller(channels, setting("NCCL_MAX_NCHANNELS", MOST_CHANNELS));
    return smaller(larger(channels, larger(setting("NCCL_MIN_NCHANNELS", 1), 1)), MOST_CHANNELS);
}

/* One end of one channel's connection. On compute capability 8.0 the receiver reads, so the large
 * buffer lies with the sender. */
static size_t end_bytes(const struct shape *shape, enum direction direction)
{
    const enum direction holder = shape->generation->compute_major == 8 ? SENDING : RECEIVING;
    size_t bytes = FLAG_BYTES + (direction == RECEIVING ? LOW_LATENCY_BYTES : 0) +
                   (direction == holder ? setting("NCCL_BUFFSIZE", 4 * MIB) : 0);
    return shape->is_linked ? round_up(bytes, GRANULARITY) : 0;
}

/* Within a machine the tree is a chain beside the ring, and adds the way back. */
static void plan_connections(struct plan *plan, const struct shape *shape, int rank, int rank_count)
{
    const size_t sending = end_bytes(shape, SENDING), receiving = end_bytes(shape, RECEIVING);
    const bool is_first = rank == 0 && !shape->spans_machines;
    const bool is_last = rank == rank_count - 1 && !shape->spans_machines;
    plan->parts[PART_RING] = shape->channels * (sending + receiving);
    if (rank_count > 2 && (plan->connects_at_once || shape->spans_machines))
        plan->parts[PART_TREE] =
            shape->channels * ((is_first ? 0 : sending) + (is_last ? 0 : receiving));

    const size_t all_channels = power_of_two_above(shape->channels);
    const size_t peer_channels = smaller(
        shape->spans_machines ? PCIE_CHANNELS : shape->generation->peer_channels, all_channels);
    plan->each_peer[SENDING] = peer_channels * sending;
    plan->each_peer[RECEIVING] = peer_channels * receiving;

    const size_t chunk = shape->is_linked && !shape->spans_machines ? 512 * KIB : 128 * KIB;
    if (plan->connects_at_once || (shape->spans_machines && shape->is_linked))
        plan->parts[PART_NETWORK] =
            all_channels * SHARED_STEPS * chunk * (shape->spans_machines ? DIRECTION_COUNT : 1);
}

struct plan plan_for(const struct gpu_profile *card, int machine_cards, int rank, int rank_count)
{
    const bool maps_memory = setting("NCCL_CUMEM_ENABLE", 1);
    struct shape shape = {generation_of(card), has_nvlink(card) && !setting("NCCL_P2P_DISABLE", 0),
                          .spans_machines = rank_count > machine_cards};
    struct plan plan = {
        .machine_ranks = shape.spans_machines ? machine_cards : rank_count,
        .connects_at_once = !maps_memory || !setting("NCCL_RUNTIME_CONNECT", 1),
        .code_bytes = shape.generation->code_mib * MIB,
    };
    shape.channels = channel_count(&shape, rank_count);

    size_t tables = COMMUNICATOR_TABLES + TABLES_PER_CHANNEL * power_of_two_above(shape.channels);
    const size_t switch_channels = shape.generation->switch_channels;
    if (switch_channels && shape.is_linked && plan.machine_ranks > 2 &&
        setting("NCCL_NVLS_ENABLE", 1)) {
        tables += switch_channels + 1;
        plan.parts[PART_SWITCH] =
            switch_channels * DIRECTION_COUNT * SWITCH_BUFFER_BYTES * (size_t)plan.machine_ranks;
    }
    /* A mapping takes a whole page, however small its table. From cudaMalloc they share one. */
    plan.parts[PART_CHANNELS] = (maps_memory ? tables : 1) * GRANULARITY;
    if (rank_count > 1) {
        plan.frame_bytes = shape.generation->frame_bytes;
        plan_connections(&plan, &shape, rank, rank_count);
    }
    return plan;
}
