/* The memory that a kernel from outside PyTorch's own operators may write, such as one of Triton's
 * or of an extension's. */
#ifndef SIMULATOR_VALUES_KERNEL_POINTERS_H
#define SIMULATOR_VALUES_KERNEL_POINTERS_H

#include "common/value_tracker.h"

/* Visits every word among its arguments that may be a pointer to write through. False if the
 * arguments cannot be told. The caller holds the values' lock. */
bool kernel_visit_pointers(const struct kernel_launch *launch, void (*visit)(uint64_t word));

#endif
