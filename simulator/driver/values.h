/* What the program reads back from the device. */
#ifndef SIMULATOR_VALUES_H
#define SIMULATOR_VALUES_H

#include "driver/driver.h"

/* Either side may be on the host. */
void values_copy(CUdeviceptr to, CUdeviceptr from, size_t size);
void values_fill(CUdeviceptr to, uint32_t pattern, size_t size);
void values_forget(CUdeviceptr start, size_t size);
void values_note_kernel(void);

#endif
