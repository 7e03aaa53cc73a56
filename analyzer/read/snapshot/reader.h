/* Reads PyTorch's memory snapshots. */
#ifndef VRAMTRACE_READ_SNAPSHOT_READER_H
#define VRAMTRACE_READ_SNAPSHOT_READER_H

#include "read/trace.h"

extern const struct input_format snapshot_format;

#endif
