#include "stack/native_stack.h"

#include <stdatomic.h>
#include <sys/uio.h>
#include <unistd.h>

#include "stack/frame_rule.h"
#include "support/process.h"

/* A cached rule is one word, so threads share the cache with no lock. From the top: the 34 bits of
 * the return address that its bucket does not imply, rbp_words (8), words (20), base (2). */
#define BUCKET_BITS 13
#define WAYS 4
#define TAG_SHIFT 30
#define RBP_SHIFT 22
#define WORDS_SHIFT 2
#define BASE_MASK 3
#define ADDRESS_BITS 47

#define PAGE_BYTES ((uintptr_t)4096)
#define PROBED_PAGES 64

static _Alignas(64) _Atomic uint64_t rules[1 << BUCKET_BITS][WAYS];

static __thread struct {
    uintptr_t low;
    uintptr_t high;
    bool is_known;
} thread_stack;

static __attribute__((noinline)) uint64_t learn_rule(uint64_t address, _Atomic uint64_t *bucket)
{
    struct frame_rule rule = frame_rule_for(address);
    uint64_t packed = address >> BUCKET_BITS << TAG_SHIFT | (uint64_t)rule.rbp_words << RBP_SHIFT |
                      (uint64_t)rule.words << WORDS_SHIFT | rule.base;

    for (int way = WAYS - 1; way > 0; way--) {
        uint64_t older = atomic_load_explicit(&bucket[way - 1], memory_order_relaxed);

        atomic_store_explicit(&bucket[way], older, memory_order_relaxed);
    }
    atomic_store_explicit(&bucket[0], packed, memory_order_relaxed);
    return packed;
}

static uint64_t rule_for(uint64_t address)
{
    uint64_t tag = address >> BUCKET_BITS;
    _Atomic uint64_t *bucket = rules[(address ^ tag) & ((1 << BUCKET_BITS) - 1)];

    for (int way = 0; way < WAYS; way++) {
        uint64_t packed = atomic_load_explicit(&bucket[way], memory_order_relaxed);

        if (packed >> TAG_SHIFT == tag)
            return packed;
    }
    return address >> ADDRESS_BITS ? FRAME_ENDS_STACK : learn_rule(address, bucket);
}

void native_stack_forget_rules(void)
{
    for (size_t bucket = 0; bucket < COUNT_OF(rules); bucket++) {
        for (int way = 0; way < WAYS; way++)
            atomic_store_explicit(&rules[bucket][way], 0, memory_order_relaxed);
    }
}

static void find_thread_stack(void)
{
    pthread_attr_t attributes;
    void *low;
    size_t size;

    thread_stack.is_known = true;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return;
    if (pthread_attr_getstack(&attributes, &low, &size) == 0) {
        thread_stack.low = (uintptr_t)low;
        thread_stack.high = thread_stack.low + size;
    }
    pthread_attr_destroy(&attributes);
}

/* A coroutine's stack has no known end, so ask the kernel how far memory can be read. */
static uintptr_t readable_end(uintptr_t start)
{
    uintptr_t next_page = (start | (PAGE_BYTES - 1)) + 1;
    struct iovec pages[PROBED_PAGES];
    char bytes[PROBED_PAGES];

    for (size_t i = 0; i < PROBED_PAGES; i++)
        pages[i] = (struct iovec){(void *)(next_page + i * PAGE_BYTES), 1};

    ssize_t readable =
        process_vm_readv(getpid(), &(struct iovec){bytes, sizeof bytes}, 1, pages, PROBED_PAGES, 0);
    return next_page + (readable > 0 ? (size_t)readable * PAGE_BYTES : 0);
}

static uintptr_t stack_end(uintptr_t pointer)
{
    if (!thread_stack.is_known)
        find_thread_stack();
    if (pointer >= thread_stack.low && pointer < thread_stack.high)
        return thread_stack.high;
    return readable_end(pointer);
}

/* Other functions' frames are not ours to read, as far as a sanitizer knows. */
__attribute__((no_sanitize("address", "thread", "alignment"))) size_t
native_stack_walk(const void *frame, uint64_t *addresses, size_t capacity)
{
    const uint64_t *const start = frame;
    const uint64_t *const end = (const uint64_t *)stack_end((uintptr_t)frame);
    const uint64_t *rbp = (const uint64_t *)start[0];
    const uint64_t *rsp = start + 2;
    size_t count = 0;

    while (count < capacity && rsp[-1]) {
        uint64_t rule = rule_for(addresses[count++] = rsp[-1]);
        uint64_t words = rule >> WORDS_SHIFT & FRAME_MOST_WORDS;
        uint64_t rbp_words = rule >> RBP_SHIFT & FRAME_MOST_RBP_WORDS;
        const uint64_t *caller = rsp + words;

        if ((rule & BASE_MASK) != FRAME_FROM_RSP) {
            if ((rule & BASE_MASK) == FRAME_ENDS_STACK || rbp < rsp || rbp >= end)
                break;
            if ((rule & BASE_MASK) == FRAME_FROM_RBP) {
                caller = rbp + words;
            } else if (rbp - words >= rsp) {
                caller = (const uint64_t *)*(rbp - words);
                rbp = (const uint64_t *)*rbp;
            } else {
                break;
            }
        }
        if (caller <= rsp || caller > end || caller - rbp_words < rsp)
            break;
        if (rbp_words)
            rbp = (const uint64_t *)*(caller - rbp_words);
        rsp = caller;
    }
    return count;
}
