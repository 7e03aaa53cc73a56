/* ONNX Runtime's arena, a best-fit allocator that is only called through its virtual table. */
#ifndef VRAMTRACE_POOLS_ONNXRUNTIME_ARENA_H
#define VRAMTRACE_POOLS_ONNXRUNTIME_ARENA_H

#include "support/loader.h"

/* Takes the two classes' tables, each from its first function on. Returns false, and changes
 * nothing, if they are not laid out as expected. */
bool arena_hook(const struct module *module, void **plain, void **stream_aware);

#endif
