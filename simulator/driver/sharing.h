/* File descriptors that stand for memory in another process. */
#ifndef SIMULATOR_SHARING_H
#define SIMULATOR_SHARING_H

#include "driver/driver.h"

/* Returns a file with these contents, or -1. */
int shareable_create(const void *contents, size_t size);
/* Fails unless the file holds exactly this much. */
bool shareable_read(int file, void *contents, size_t size);

/* Ordinals differ between processes, so a shared location names the card. */
void location_to_card(CUmemLocation *location);
CUresult location_from_card(CUmemLocation *location);

#endif
