/* The calling thread's stack, native and Python, as an id in the trace. */
#ifndef VRAMTRACE_STACK_STACK_H
#define VRAMTRACE_STACK_STACK_H

#include "support/loader.h"

/* Leaves the tracer's own frames out. The caller does not hold the lock. */
uint32_t stack_capture(void);

/* 0 until the trace has started, so that a process that uses no GPU pays nothing. */
uint32_t stack_capture_if_recording(void);

/* Whether one of the nearest callers is in the module. */
bool stack_passes_through(const struct module *module);

#endif
