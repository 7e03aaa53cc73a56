/* The device's values where no tracker knows better. No size is 0. */
#ifndef SIMULATOR_KEPT_COPIES_H
#define SIMULATOR_KEPT_COPIES_H

#include "driver/driver.h"

void kept_copies_read(void *to, CUdeviceptr from, size_t size);
void kept_copies_write(CUdeviceptr start, const void *bytes, size_t size);
void kept_copies_copy(CUdeviceptr to, CUdeviceptr from, size_t size);
void kept_copies_fill(CUdeviceptr to, uint32_t pattern, size_t size);
void kept_copies_forget(CUdeviceptr start, size_t size);
void kept_copies_note_kernel(void);

#endif
