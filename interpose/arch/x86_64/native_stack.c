#include "stack/native_stack.h"

#include <stdatomic.h>
#include <string.h>
#include <ucontext.h>

#include "frame_rule.h"
#include "stack/readable.h"
#include "support/process.h"

/* A cached rule is one word, so threads share the cache with no lock. From the top: the 34 bits of
 * the return address that its bucket does not imply, rbp_words (8), words (20), base (2). An
 * empty entry says FRAME_NOT_CODE of the lowest addresses. */
#define BUCKET_BITS 13
#define WAYS 4
#define TAG_SHIFT 30
#define RBP_SHIFT 22
#define WORDS_SHIFT 2
#define BASE_MASK 3
#define ADDRESS_BITS 47

/* Garbage that looks like a signal's frame could lead in a circle. */
#define MOST_SIGNAL_FRAMES 64

/* A function may keep things this far below its stack pointer, and a signal spares them. */
#define RED_ZONE_WORDS 16

enum { OPCODE_CALL = 0xe8, CALL_BYTES = 5, OPCODE_INDIRECT = 0xff, LONGEST_CALL = 7 };

/* Other functions' frames are not ours to read, as far as a sanitizer knows. */
#define READS_FRAMES \
    __attribute__((no_sanitize("address", "thread", "alignment", "pointer-overflow")))

static _Alignas(64) _Atomic uint64_t rules[1 << BUCKET_BITS][WAYS];

/* A frame's registers. Memory from rsp to `end` is readable. */
struct position {
    const uint64_t *rsp;
    const uint64_t *rbp;
    const uint64_t *end;
};

enum step { STEP_TAKEN, STEP_AT_END, STEP_FAILED };

static READS_FRAMES bool follows_call(uint64_t address)
{
    const uint8_t *code = (const uint8_t *)address;

    if (!is_readable(address - LONGEST_CALL, LONGEST_CALL))
        return false;
    for (int length = 2; length <= LONGEST_CALL; length++) {
        if (code[-length] == OPCODE_INDIRECT && (code[1 - length] >> 3 & 7) == 2)
            return true;
    }
    return code[-CALL_BYTES] == OPCODE_CALL;
}

static uint64_t pack(struct frame_rule rule)
{
    if (rule.base == FRAME_FROM_OTHER_REGISTER)
        return FRAME_NOT_UNDERSTOOD << WORDS_SHIFT;
    return (uint64_t)rule.rbp_words << RBP_SHIFT | (uint64_t)rule.words << WORDS_SHIFT | rule.base;
}

static uint64_t words_of(uint64_t rule)
{
    return rule >> WORDS_SHIFT & FRAME_MOST_WORDS;
}

static bool is_kind(uint64_t rule, enum unusual_frame kind)
{
    return (rule & BASE_MASK) == FRAME_UNUSUAL && words_of(rule) == kind;
}

static __attribute__((noinline)) uint64_t learn_rule(uint64_t address, _Atomic uint64_t *bucket)
{
    /* A call that never returns can be its function's last instruction. */
    uint64_t packed = pack(frame_rule_at(address - 1));

    if (is_kind(packed, FRAME_WITHOUT_TABLE) && !follows_call(address))
        packed = FRAME_NOT_CODE << WORDS_SHIFT;
    packed |= address >> BUCKET_BITS << TAG_SHIFT;
    for (int way = WAYS - 1; way > 0; way--) {
        uint64_t older = atomic_load_explicit(&bucket[way - 1], memory_order_relaxed);

        atomic_store_explicit(&bucket[way], older, memory_order_relaxed);
    }
    atomic_store_explicit(&bucket[0], packed, memory_order_relaxed);
    return packed;
}

static inline uint64_t rule_for(uint64_t address)
{
    uint64_t tag = address >> BUCKET_BITS;
    _Atomic uint64_t *bucket = rules[(address ^ tag) & ((1 << BUCKET_BITS) - 1)];

    for (int way = 0; way < WAYS; way++) {
        uint64_t packed = atomic_load_explicit(&bucket[way], memory_order_relaxed);

        if (packed >> TAG_SHIFT == tag)
            return packed;
    }
    return address >> ADDRESS_BITS ? FRAME_NOT_CODE << WORDS_SHIFT : learn_rule(address, bucket);
}

void native_stack_forget_rules(void)
{
    for (size_t bucket = 0; bucket < COUNT_OF(rules); bucket++) {
        for (int way = 0; way < WAYS; way++)
            atomic_store_explicit(&rules[bucket][way], 0, memory_order_relaxed);
    }
}

/* Only a coroutine's or a signal handler's stack goes on beyond the known end. */
static inline bool reaches(struct position *at, const uint64_t *wanted)
{
    if (__builtin_expect(wanted <= at->end, 1))
        return true;

    uintptr_t end = (uintptr_t)at->end;
    bool is_reached = readable_stack_extend(&end, (uintptr_t)wanted);
    at->end = (const uint64_t *)end;
    return is_reached;
}

/* Follows a usual rule. Nothing below `lowest` is read. */
static inline __attribute__((always_inline)) READS_FRAMES bool
step(struct position *at, uint64_t rule, const uint64_t *lowest)
{
    const uint64_t words = words_of(rule);
    const uint64_t rbp_words = rule >> RBP_SHIFT & FRAME_MOST_RBP_WORDS;
    const uint64_t *caller = at->rsp + words;
    const uint64_t *rbp = at->rbp;

    if ((rule & BASE_MASK) != FRAME_FROM_RSP) {
        if ((rule & BASE_MASK) == FRAME_UNUSUAL || rbp < lowest || rbp + 1 < rbp ||
            !reaches(at, rbp + 1))
            return false;
        if ((rule & BASE_MASK) == FRAME_FROM_RBP) {
            caller = rbp + words;
        } else if (rbp - words >= lowest) {
            caller = (const uint64_t *)*(rbp - words);
            rbp = (const uint64_t *)*rbp;
        } else {
            return false;
        }
    }
    if (caller < at->rsp + 1 || !reaches(at, caller) || caller - rbp_words < lowest)
        return false;
    at->rbp = rbp_words ? (const uint64_t *)*(caller - rbp_words) : rbp;
    at->rsp = caller;
    return true;
}

/* Code without a table may keep a frame pointer. If it does not, rbp can be anything. */
static READS_FRAMES bool step_by_frame_pointer(struct position *at)
{
    const struct frame_rule rule = {FRAME_FROM_RBP, .words = 2, .rbp_words = 2};

    return step(at, pack(rule), at->rsp) && !is_kind(rule_for(at->rsp[-1]), FRAME_NOT_CODE);
}

/* Leaves the frame that a signal interrupted. It can be at any instruction, where rules hold that
 * never do at a call, and it is seldom at the same one twice, so the cache is left out. */
static READS_FRAMES enum step leave_interrupted(struct position *at, const greg_t *registers)
{
    static const uint8_t by_dwarf_number[] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP,
        REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
    };
    struct frame_rule rule = frame_rule_at((uintptr_t)registers[REG_RIP]);
    const uint64_t *rsp = (const uint64_t *)registers[REG_RSP];
    const uint64_t *lowest = rsp - RED_ZONE_WORDS;

    if (!is_readable((uintptr_t)lowest, RED_ZONE_WORDS * sizeof *rsp))
        lowest = rsp;
    *at = (struct position){rsp, (const uint64_t *)registers[REG_RBP],
                            (const uint64_t *)readable_stack_end((uintptr_t)rsp)};
    if (!at->end)
        return STEP_FAILED;
    if (rule.base == FRAME_FROM_OTHER_REGISTER) {
        uint64_t above = (uint64_t)registers[by_dwarf_number[rule.base_register]] - (uintptr_t)rsp;

        if (above / sizeof *rsp > FRAME_MOST_WORDS - rule.words)
            return STEP_FAILED;
        rule.base = FRAME_FROM_RSP;
        rule.words += (uint32_t)(above / sizeof *rsp);
        if (rule.rbp_may_point_to_saved && at->rbp >= rsp && at->rbp < rsp + rule.words &&
            reaches(at, at->rbp + 1))
            at->rbp = (const uint64_t *)*at->rbp;
    }
    if (is_kind(pack(rule), FRAME_OUTERMOST))
        return STEP_AT_END;
    if (is_kind(pack(rule), FRAME_WITHOUT_TABLE) ? step_by_frame_pointer(at)
                                                 : step(at, pack(rule), lowest))
        return STEP_TAKEN;
    return STEP_FAILED;
}

/* The addresses so far. Once they overflow, the last third holds the outermost of them. */
struct path {
    uint64_t *addresses;
    size_t capacity;
    size_t count;
    size_t signal_frames;
    bool has_overflowed;
};

static size_t outer_part(const struct path *path)
{
    return path->capacity / 6;
}

/* Drops all but the outer part from the last third. */
static void close_up(struct path *path)
{
    const size_t cut = path->capacity - 2 * outer_part(path) - 1;

    path->addresses[cut] = NATIVE_STACK_CUT;
    memmove(path->addresses + cut + 1, path->addresses + path->count - outer_part(path),
            outer_part(path) * sizeof *path->addresses);
    path->count = cut + 1 + outer_part(path);
    path->has_overflowed = true;
}

static void add(struct path *path, uint64_t address)
{
    if (path->count == path->capacity)
        close_up(path);
    path->addresses[path->count++] = address;
}

/* Takes any step, where the walk's own loop takes only the usual ones. */
static __attribute__((noinline)) READS_FRAMES enum step step_slowly(struct position *at,
                                                                    struct path *path)
{
    const uint64_t address = at->rsp[-1];

    if (!address)
        return STEP_AT_END;

    const uint64_t rule = rule_for(address);
    if (is_kind(rule, FRAME_NOT_CODE))
        return STEP_FAILED;
    add(path, address);
    if (is_kind(rule, FRAME_OUTERMOST) || is_kind(rule, FRAME_STARTS_COROUTINE))
        return STEP_AT_END;
    if (is_kind(rule, FRAME_WITHOUT_TABLE))
        return step_by_frame_pointer(at) ? STEP_TAKEN : STEP_FAILED;
    if (!is_kind(rule, FRAME_OF_SIGNAL))
        return step(at, rule, at->rsp) ? STEP_TAKEN : STEP_FAILED;

    /* The kernel puts the interrupted registers just above a handler's return address. */
    const greg_t *registers = ((const ucontext_t *)at->rsp)->uc_mcontext.gregs;
    if (++path->signal_frames > MOST_SIGNAL_FRAMES ||
        !reaches(at, (const uint64_t *)(registers + NGREG)))
        return STEP_FAILED;
    add(path, (uint64_t)registers[REG_RIP] + 1);
    return leave_interrupted(at, registers);
}

READS_FRAMES size_t native_stack_walk(const void *frame, uint64_t *addresses, size_t capacity)
{
    const uint64_t *const start = frame;
    struct position next = {start + 2, (const uint64_t *)start[0],
                            (const uint64_t *)readable_stack_end((uintptr_t)(start + 1))};
    struct path path = {addresses, .capacity = capacity};
    enum step last;

    do {
        /* Copies that no other function sees stay in registers. */
        struct position at = next;
        size_t count = path.count;

        for (; count < capacity; count++) {
            if (!step(&at, rule_for(addresses[count] = at.rsp[-1]), at.rsp))
                break;
        }
        next = at;
        path.count = count;
    } while ((last = step_slowly(&next, &path)) == STEP_TAKEN);
    if (last == STEP_FAILED)
        add(&path, NATIVE_STACK_CUT);
    if (path.has_overflowed)
        close_up(&path);
    return path.count;
}

struct read_list {
    const uint64_t *start;
    uint64_t *reads;
    size_t count, capacity;
};

static READS_FRAMES bool add_read(struct read_list *list, const uint64_t *word)
{
    const uint64_t place = (uint64_t)(word - list->start);

    if (list->count == list->capacity || place >> (64 - NATIVE_READ_VALUE_BITS) ||
        *word >> NATIVE_READ_VALUE_BITS)
        return false;
    list->reads[list->count++] = place << NATIVE_READ_VALUE_BITS | *word;
    return true;
}

READS_FRAMES size_t native_stack_reads(const void *frame, uint64_t *reads, size_t capacity)
{
    const uint64_t *const start = frame;
    struct position at = {start + 2, (const uint64_t *)start[0],
                          (const uint64_t *)readable_stack_end((uintptr_t)(start + 1))};
    struct read_list list = {start, reads, 0, capacity};
    /* rbp is mostly an ordinary register, and its saved value matters only once a rule uses it. */
    const uint64_t *saved_rbp = start;

    while (add_read(&list, at.rsp - 1)) {
        const uint64_t rule = rule_for(at.rsp[-1]), base = rule & BASE_MASK;
        const uint64_t rbp_words = rule >> RBP_SHIFT & FRAME_MOST_RBP_WORDS;
        const uint64_t *rbp = at.rbp;

        if (!at.rsp[-1] || is_kind(rule, FRAME_OUTERMOST) || is_kind(rule, FRAME_STARTS_COROUTINE))
            return list.count;
        if (!step(&at, rule, at.rsp) || (base != FRAME_FROM_RSP && !add_read(&list, saved_rbp)) ||
            (base == FRAME_REALIGNED && !add_read(&list, rbp - words_of(rule))))
            break;
        if (rbp_words || base == FRAME_REALIGNED)
            saved_rbp = rbp_words ? at.rsp - rbp_words : rbp;
    }
    return 0;
}

/* Code that leaves rbp alone seems to own its caller's frame. It shows if the call that made that
 * frame went straight to a function that has a table and sets rbp. */
READS_FRAMES bool native_stack_skips_between(uint64_t inner, uint64_t outer)
{
    static const uint8_t branch_target[] = {0xf3, 0x0f, 0x1e, 0xfa}, push_rbp = 0x55;
    const uint8_t *call = (const uint8_t *)outer - CALL_BYTES;

    if (!is_kind(rule_for(inner), FRAME_WITHOUT_TABLE) ||
        !is_readable((uintptr_t)call, CALL_BYTES) || *call != OPCODE_CALL)
        return false;

    const uint8_t *callee = (const uint8_t *)outer + *(const int32_t *)(call + 1);
    if (frame_rule_at((uintptr_t)callee).base != FRAME_FROM_RSP ||
        !is_readable((uintptr_t)callee, sizeof branch_target + 1))
        return false;
    if (memcmp(callee, branch_target, sizeof branch_target) == 0)
        callee += sizeof branch_target;
    return *callee == push_rbp;
}
