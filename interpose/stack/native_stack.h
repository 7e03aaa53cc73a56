/* Walks the calling thread's native frames. It reads nothing but that thread's stack, so a wrong
 * rule can cut a stack short and can never crash the program. */
#ifndef VRAMTRACE_STACK_NATIVE_STACK_H
#define VRAMTRACE_STACK_NATIVE_STACK_H

#include <stddef.h>
#include <stdint.h>

/* Stores return addresses, innermost first, starting with the one into the function that called
 * the owner of `frame`. That is a __builtin_frame_address(0) of a function that has not returned.
 */
size_t native_stack_walk(const void *frame, uint64_t *addresses, size_t capacity);

/* For when code has been unloaded, and its addresses may be used again. */
void native_stack_forget_rules(void);

#endif
