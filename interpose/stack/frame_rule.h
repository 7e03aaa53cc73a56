/* How to get from a native frame to its caller, read from the .eh_frame tables that C++ exceptions
 * use. Only the forms that compilers emit for ordinary x86-64 functions are understood. */
#ifndef VRAMTRACE_STACK_FRAME_RULE_H
#define VRAMTRACE_STACK_FRAME_RULE_H

#include <stdint.h>

/* What the caller's stack pointer is reckoned from. The return address lies just below it. */
enum frame_base {
    FRAME_ENDS_STACK, /* The outermost frame, or one that has no usable rule. */
    FRAME_FROM_RSP,
    FRAME_FROM_RBP,
    FRAME_REALIGNED, /* It is stored below rbp, and the caller's rbp at rbp. */
};

#define FRAME_MOST_WORDS ((1 << 20) - 1)
#define FRAME_MOST_RBP_WORDS 255

struct frame_rule {
    enum frame_base base;
    uint32_t words;     /* The distance from the base. */
    uint32_t rbp_words; /* How far below the caller's stack pointer its rbp is saved, or 0. */
};

/* Takes the loader's lock. */
struct frame_rule frame_rule_for(uintptr_t return_address);

#endif
