/* Steps and named ranges, whichever API they come from. */
#ifndef VRAMTRACE_MARKS_RANGES_H
#define VRAMTRACE_MARKS_RANGES_H

#include <stdint.h>

void mark_step(void);

/* A range that any thread can end. */
uint64_t range_begin(const char *name);
void range_end(uint64_t id);

/* Ranges that nest within a thread. Both return the range's depth from 0, or -1 if there is none.
 */
int range_push(const char *name);
int range_pop(void);

#endif
