/* Which torch.nn.Module a thread is in. The trace calls one a layer, since its modules are files.
 *
 * A module is known here by its address alone. One that the probe has not named gets a layer with
 * only its class, and a later definition says which named layer that turned out to be. So it is
 * when a module gets a better name. */
#ifndef VRAMTRACE_PROBE_LAYERS_H
#define VRAMTRACE_PROBE_LAYERS_H

#include <stdint.h>

/* The code objects of the methods that run a module, and that move its weights. */
void layers_watch(const void *call_code, const void *move_code);

enum layer_use { LAYER_FOR_NODE, LAYER_FOR_BLOCK, LAYER_FOR_FAILURE };

/* The innermost one on the thread's Python stack, or 0. The caller does not hold the lock. */
uint32_t layer_now(enum layer_use use);

/* For the rest, the caller holds the lock. */
void layer_name(const void *module, const char *class_name, const char *path, const char *model);
uint32_t layer_of(const void *module);
void layer_forget(const void *module);
void layers_were_looked_at(void);

#endif
