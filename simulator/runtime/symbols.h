#ifndef SIMULATOR_SYMBOLS_H
#define SIMULATOR_SYMBOLS_H

#include "runtime/runtime.h"

/* The driver's handle for a kernel's address on the host. An address that nvcc has not registered
 * is taken to be such a handle already. The driver must be initialized. */
CUfunction kernel_at(const void *address);

/* The address on the current device of these bytes of a variable. */
cudaError_t variable_span(void **start, const void *symbol, size_t offset, size_t size);

#endif
