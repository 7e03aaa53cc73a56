/* In a backward pass no module is on the stack. But each node of autograd's graph has a number,
 * which it draws as the forward pass makes it, and the layer is kept under that number. */
#include <stdatomic.h>

#include "pools/pytorch/pytorch.h"
#include "probe/layers.h"
#include "writer/recorder.h"

/* A graph of more nodes loses the layers of its first ones. */
#define RING_BITS 17

/* A Node starts with a virtual table and its reference counts: one word of them, or where a
 * shared_ptr owns it, two pointers. Then come its number, two more words, and its thread's. */
enum { NUMBER_AFTER_COUNTS = 2, THREAD_AFTER_NUMBER = 3 };

#define NUMBER_OF_LEAF UINT64_MAX
#define MISSES_BEFORE_NOTE 64

static uint64_t (*real_next_number)(void);
static uint64_t (*thread_number)(void);

/* From the top: the low 24 bits of the node's number, those of its thread's, and the layer. */
static _Atomic uint64_t ring[1 << RING_BITS];

static __thread uint32_t node_layer;

static uint64_t tag_of(uint64_t number, uint64_t thread)
{
    return (uint32_t)(number << 8 | (uint8_t)(thread + 1));
}

static _Atomic uint64_t *place_of(uint64_t number, uint64_t thread)
{
    return &ring[(number + thread * 0x9e3779b1) & (COUNT_OF(ring) - 1)];
}

static uint64_t next_number(void)
{
    const uint64_t number = real_next_number();

    if (recorder_started()) {
        const uint64_t thread = thread_number();
        const uint32_t layer = layer_now(LAYER_FOR_NODE);

        atomic_store_explicit(place_of(number, thread),
                              tag_of(number, thread) << 32 | (layer ? layer : node_layer),
                              memory_order_relaxed);
    }
    return number;
}

static void count_match(bool is_match)
{
    static atomic_bool has_matched;
    static atomic_uint misses;

    if (has_matched)
        return;
    if (is_match)
        has_matched = true;
    else if (++misses == MISSES_BEFORE_NOTE)
        record_note(
            "This PyTorch's autograd nodes are unknown, so backward passes have no modules.");
}

uint32_t torch_node_enter(const word *node)
{
    static __thread uint32_t previous_layer;
    const uint32_t outer = node_layer;

    if (!real_next_number || !recorder_started())
        return outer;

    /* The first of the two pointers is to the node itself. */
    const word *number = node + NUMBER_AFTER_COUNTS + (node[1] == (word)node);
    /* A leaf's gradient is stored as soon as the node before has made it. */
    if (*number != NUMBER_OF_LEAF) {
        const uint64_t thread = number[THREAD_AFTER_NUMBER];
        const uint64_t kept = atomic_load_explicit(place_of(*number, thread), memory_order_relaxed);
        const bool is_match = kept >> 32 == tag_of(*number, thread);

        previous_layer = is_match ? (uint32_t)kept : 0;
        count_match(is_match);
    }
    node_layer = previous_layer;
    return outer;
}

void torch_node_leave(const uint32_t *outer)
{
    node_layer = *outer;
}

uint32_t torch_layer_of_request(bool has_failed)
{
    const uint32_t layer = layer_now(has_failed ? LAYER_FOR_FAILURE : LAYER_FOR_BLOCK);

    return layer ? layer : node_layer;
}

bool torch_nodes_attach(const struct module *bindings)
{
    static const char next[] = "_ZN2at15sequence_number17get_and_incrementEv";
    void *handle = loader_pin(bindings->path);
    struct module engine;

    thread_number = loader_symbol(handle, "_ZN2at14RecordFunction15currentThreadIdEv");
    return thread_number && module_named("libtorch_cpu", &engine) &&
           patch_import(&engine, next, next_number, (void **)&real_next_number) &&
           patch_import(bindings, next, next_number, (void **)&real_next_number);
}
