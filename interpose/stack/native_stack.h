/* Walks the calling thread's native frames. It reads only what is known to be readable, so a wrong
 * rule can cut a stack short and can never crash the program. The walk itself is in arch/. */
#ifndef VRAMTRACE_STACK_NATIVE_STACK_H
#define VRAMTRACE_STACK_NATIVE_STACK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* In place of a return address: frames are missing here. */
#define NATIVE_STACK_CUT 0

/* Stores return addresses, innermost first, starting with the one into the function that called
 * the owner of `frame`. That is a __builtin_frame_address(0) of a function that has not returned.
 * An instruction that a signal interrupted is given plus 1, so that it too lies just before its
 * address. A stack that does not fit loses its middle; the capacity is at least 8. */
size_t native_stack_walk(const void *frame, uint64_t *addresses, size_t capacity);

/* A word of the stack that decided a walk: how many words it lies above the frame, and its value.
 */
#define NATIVE_READ_VALUE_BITS 47
#define NATIVE_READ_PLACE(read) ((read) >> NATIVE_READ_VALUE_BITS)
#define NATIVE_READ_VALUE(read) ((read) & (((uint64_t)1 << NATIVE_READ_VALUE_BITS) - 1))

/* Stores all such words, the farthest last. Returns 0 if they do not fit, or if the walk has a step
 * that depends on more, as one through a signal handler or through code without tables does. */
size_t native_stack_reads(const void *frame, uint64_t *reads, size_t capacity);

/* Whether a frame is evidently missing between two neighbours in a walk. */
bool native_stack_skips_between(uint64_t inner, uint64_t outer);

/* For when code has been unloaded, and its addresses may be used again. */
void native_stack_forget_rules(void);

#endif
