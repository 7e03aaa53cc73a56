/* The arena says how large a block is only through its count of the bytes in use. So threads take
 * turns at an arena, which also keeps the records in its own order. It never waits for a free. */
#include "pools/onnxruntime/arena.h"

#include <stdatomic.h>

#include "pools/object_pools.h"
#include "support/patch.h"

#define TURNS 16
#define MOST_CLASSES 16

/* onnxruntime::IAllocator */
enum slot {
    SLOT_DESTROY,
    SLOT_DESTROY_AND_DELETE,
    SLOT_ALLOCATE,
    SLOT_IS_STREAM_AWARE,
    SLOT_ALLOCATE_ON_STREAM,
    SLOT_FREE,
    SLOT_RESERVE,
    SLOT_STATISTICS,
};

/* onnxruntime::AllocatorStats has grown in the middle, so its limit is found from its end. */
enum { IN_USE_WORD = 4, LEAST_WORDS = 9, MOST_WORDS = 64 };

struct statistics {
    uint64_t in_use, limit;
};

static struct arena_class {
    void **table;
    bool is_stream_aware;
    void (*destroy)(void *arena);
    void (*destroy_and_delete)(void *arena);
    void *(*allocate)(void *arena, size_t size);
    void *(*allocate_on_stream)(void *arena, size_t size, void *stream);
    void (*free)(void *arena, void *block);
    void *(*reserve)(void *arena, size_t size);
} classes[MOST_CLASSES];
static atomic_size_t class_count;

static PER_PROCESS pthread_mutex_t turns[TURNS];

/* A device's allocator may be a callback that calls another arena. */
static __thread bool is_in_arena;

static const struct arena_class *class_of(const void *arena)
{
    const struct arena_class *type = classes;

    while (type->table != *(void **const *)arena && type + 1 < classes + class_count)
        type++;
    return type;
}

static pthread_mutex_t *turn_at(const void *arena)
{
    return &turns[(uintptr_t)arena / 4096 % TURNS];
}

static struct statistics statistics_of(void *arena)
{
    void (*read)(void *arena, int64_t *words) = class_of(arena)->table[SLOT_STATISTICS];
    int64_t words[MOST_WORDS];
    size_t count = MOST_WORDS;

    for (size_t i = 0; i < count; i++)
        words[i] = INT64_MIN;
    read(arena, words);
    while (count && words[count - 1] == INT64_MIN)
        count--;
    if (count < LEAST_WORDS)
        return (struct statistics){0};
    return (struct statistics){(uint64_t)words[IN_USE_WORD],
                               words[count - 1] > 0 ? (uint64_t)words[count - 1] : 0};
}

struct request {
    void *arena; /* NULL if it is not traced. */
    uint64_t in_use_before;
    bool has_returned;
};

static struct request begin_request(void *arena, size_t size)
{
    KEEP_ERRNO;
    const struct object_pool pool = object_pool_of(arena);

    if (!size || is_in_arena || pool.is_elsewhere)
        return (struct request){0};
    is_in_arena = true;
    pthread_mutex_lock(turn_at(arena));

    const struct statistics before = statistics_of(arena);
    if (!pool.id)
        object_pool_set_limit(arena, before.limit);
    object_pool_begin_request(arena, VRT_POOL_ONNX_RUNTIME, "ONNX Runtime", size);
    return (struct request){arena, before.in_use, false};
}

static void *served(struct request *request, void *block)
{
    KEEP_ERRNO;

    request->has_returned = true;
    if (request->arena && block)
        object_pool_add_block(request->arena, block, this_request.size,
                              statistics_of(request->arena).in_use - request->in_use_before);
    return block;
}

/* The arena throws when it gives up. Without a region, only its class tells that it is a card's. */
static void end_request(const struct request *request)
{
    KEEP_ERRNO;

    if (!request->arena)
        return;

    const struct object_pool pool = object_pool_of(request->arena);
    if (!request->has_returned && (pool.id || class_of(request->arena)->is_stream_aware))
        object_pool_give_up();
    pthread_mutex_unlock(turn_at(request->arena));
    is_in_arena = false;
    pool_end_request(pool.device);
}

#define REQUEST(arena, size) \
    __attribute__((cleanup(end_request))) struct request request = begin_request(arena, size)

static void *allocate(void *arena, size_t size)
{
    REQUEST(arena, size);
    return served(&request, class_of(arena)->allocate(arena, size));
}

static void *allocate_on_stream(void *arena, size_t size, void *stream)
{
    REQUEST(arena, size);
    return served(&request, class_of(arena)->allocate_on_stream(arena, size, stream));
}

/* A block with a region of its own, which goes back to the driver with it. */
static void *reserve(void *arena, size_t size)
{
    REQUEST(arena, size);
    return served(&request, class_of(arena)->reserve(arena, size));
}

static void end_turn(void *const *arena)
{
    pthread_mutex_unlock(turn_at(*arena));
}

static void free_block(void *arena, void *block)
{
    if (is_in_arena || !object_pool_of(arena).id) {
        class_of(arena)->free(arena, block);
        return;
    }
    pthread_mutex_lock(turn_at(arena));

    __attribute__((cleanup(end_turn), unused)) void *const turn = arena;
    object_pool_free_block(arena, block);
    class_of(arena)->free(arena, block);
}

static void destroy(void *arena)
{
    object_pool_forget(arena);
    class_of(arena)->destroy(arena);
}

static void destroy_and_delete(void *arena)
{
    object_pool_forget(arena);
    class_of(arena)->destroy_and_delete(arena);
}

static bool hook_class(const struct module *module, void **table, bool is_stream_aware)
{
    struct arena_class *type = &classes[class_count];

    *type = (struct arena_class){table, .is_stream_aware = is_stream_aware};
    class_count++;
    /* The plain class's AllocOnStream may have its Alloc inlined. */
    return patch_slot(module, table + SLOT_DESTROY, destroy, (void **)&type->destroy) &&
           patch_slot(module, table + SLOT_DESTROY_AND_DELETE, destroy_and_delete,
                      (void **)&type->destroy_and_delete) &&
           patch_slot(module, table + SLOT_FREE, free_block, (void **)&type->free) &&
           patch_slot(module, table + SLOT_RESERVE, reserve, (void **)&type->reserve) &&
           patch_slot(module, table + SLOT_ALLOCATE_ON_STREAM, allocate_on_stream,
                      (void **)&type->allocate_on_stream) &&
           patch_slot(module, table + SLOT_ALLOCATE, allocate, (void **)&type->allocate);
}

/* The functions have no names. What vouches for the slots is which of them the subclass overrides.
 */
static bool is_known_layout(void **plain, void **stream_aware)
{
    for (enum slot slot = SLOT_ALLOCATE; slot <= SLOT_STATISTICS; slot++) {
        const bool is_overridden = slot == SLOT_IS_STREAM_AWARE || slot == SLOT_ALLOCATE_ON_STREAM;

        if ((plain[slot] != stream_aware[slot]) != is_overridden)
            return false;
    }
    return true;
}

bool arena_hook(const struct module *module, void **plain, void **stream_aware)
{
    return class_count + 2 <= MOST_CLASSES && is_known_layout(plain, stream_aware) &&
           hook_class(module, plain, false) && hook_class(module, stream_aware, true);
}
