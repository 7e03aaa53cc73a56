/* Pools that describe themselves through vramtrace.h, which says what each call means. */
#ifndef VRAMTRACE_POOLS_CUSTOM_H
#define VRAMTRACE_POOLS_CUSTOM_H

#include <stddef.h>
#include <stdint.h>

uint32_t custom_pool_create(const char *name, int ordinal);
void custom_pool_grow_begin(uint32_t pool);
void custom_pool_grow_end(void);
void custom_pool_alloc(uint32_t pool, const void *block, size_t requested, size_t size);
void custom_pool_free(uint32_t pool, const void *block);
void custom_pool_out_of_memory(uint32_t pool, size_t requested);

#endif
