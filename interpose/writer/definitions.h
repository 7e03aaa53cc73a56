/* Gives out the ids by which events refer to strings, stacks, devices and the rest. The caller
 * holds the lock. Each function returns 0, which means "none", if memory has run out. */
#ifndef VRAMTRACE_WRITER_DEFINITIONS_H
#define VRAMTRACE_WRITER_DEFINITIONS_H

#include "writer/chunk.h"

/* Always a new id. */
uint32_t define(const struct vrt_record *record);

/* The same id for the same content, as long as the bounded tables remember it. */
uint32_t define_once(const struct vrt_record *record);
uint32_t define_string(const char *text);
uint32_t define_number(uint64_t value); /* As a string. */
uint32_t define_stack(uint32_t frame, uint32_t parent);

void define_property(const char *key, const char *value);
void define_number_property(const char *key, uint64_t value);

/* Takes the oldest definitions that are not yet in the file as a chunk, or returns NULL. */
struct chunk *definitions_take(bool *is_newest);

#endif
