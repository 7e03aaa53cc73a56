/* The calling thread's stack, native and Python, as an id in the trace. */
#ifndef VRAMTRACE_STACK_STACK_H
#define VRAMTRACE_STACK_STACK_H

#include "support/loader.h"

/* Leaves the tracer's own frames out. The caller does not hold the lock. */
uint32_t stack_capture(void);

/* Whether one of the nearest callers is in the module. */
bool stack_passes_through(const struct module *module);

#endif
