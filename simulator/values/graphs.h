/* A graph's launch writes what its captured work would have. The caller holds the values' lock. */
#ifndef SIMULATOR_VALUES_GRAPHS_H
#define SIMULATOR_VALUES_GRAPHS_H

#include "values/value.h"

void graphs_will_write(struct range span);
/* For a kernel that was given this pointer, and for one that may have been given any. */
void graphs_will_write_around(uint64_t address);
void graphs_will_write_anywhere(void);

void graphs_release(struct range freed);
void graphs_launch(void);

#endif
