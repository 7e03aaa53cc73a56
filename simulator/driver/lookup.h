#ifndef SIMULATOR_LOOKUP_H
#define SIMULATOR_LOOKUP_H

#include "common/common.h"

/* The export that a program built for this CUDA version means by a base name, or NULL. */
void *lookup_export(const char *base, int version, bool per_thread, bool *is_known);

#endif
