/* Reads PyTorch's memory snapshots: the pickle, or the viewer's page with the pickle inside. */
#ifndef VRAMTRACE_READ_SNAPSHOT_READER_H
#define VRAMTRACE_READ_SNAPSHOT_READER_H

#include "read/trace.h"

extern const struct input_format snapshot_format;

#endif
