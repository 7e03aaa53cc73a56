/* What NCCL 2.27 takes from a card for one communicator, worked out as its source does for the
 * usual machine that holds such cards. docs/fidelity.md sets it beside published figures. */
#ifndef SIMULATOR_NCCL_PLAN_H
#define SIMULATOR_NCCL_PLAN_H

#include "common/services.h"

#define GRANULARITY (2 * MIB)

/* Each is set up when it is first needed, and kept until the communicator ends. */
enum part { PART_CHANNELS, PART_RING, PART_TREE, PART_SWITCH, PART_NETWORK, PART_COUNT };
enum direction { SENDING, RECEIVING, DIRECTION_COUNT };

struct plan {
    size_t parts[PART_COUNT];
    size_t each_peer[DIRECTION_COUNT]; /* For a peer in the same machine. */
    int machine_ranks;
    bool connects_at_once;
    /* The context pays for these once: the kernels' code, and the stack of each of its threads. */
    size_t code_bytes, frame_bytes;
};

/* Ranks fill one machine of `machine_cards` after another. */
struct plan plan_for(const struct gpu_profile *card, int machine_cards, int rank, int rank_count);

#endif
