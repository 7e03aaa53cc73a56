/* Reads what PyTorch's profiler writes: a trace with memory events, or a memory timeline. */
#ifndef VRAMTRACE_READ_PROFILE_READER_H
#define VRAMTRACE_READ_PROFILE_READER_H

#include "read/trace.h"

extern const struct input_format profile_format;

#endif
