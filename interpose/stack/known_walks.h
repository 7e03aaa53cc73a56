/* A walk of the native stack is a chain of loads, each of which waits for the one before. But it is
 * decided by the few words that it reads, so where those are as they were, the walk is as it was.
 * Comparing them takes a fraction of the time. The caller holds the lock. */
#ifndef VRAMTRACE_STACK_KNOWN_WALKS_H
#define VRAMTRACE_STACK_KNOWN_WALKS_H

#include "stack/native_stack.h"

/* The hash that was kept for the walk from this frame, or 0. */
uint64_t known_walks_find(const void *frame);

void known_walks_add(const void *frame, const uint64_t *reads, size_t count, uint64_t hash);
void known_walks_forget(void);

#endif
