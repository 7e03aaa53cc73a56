/* Turns return addresses into frames that mean the same outside the process. */
#ifndef VRAMTRACE_STACK_NATIVE_FRAMES_H
#define VRAMTRACE_STACK_NATIVE_FRAMES_H

#include <stdbool.h>
#include <stdint.h>

enum frame_owner { OWNED_BY_PROGRAM, OWNED_BY_TRACER, OWNED_BY_INTERPRETER };

struct native_frame {
    uint32_t id;
    enum frame_owner owner;
};

/* The caller does not hold the lock. */
struct native_frame native_frame_at(uint64_t return_address);

/* For when code has been unloaded. The caller holds the lock. */
void native_frames_forget(void);

#endif
