#ifndef SIMULATOR_DEVICE_FILE_H
#define SIMULATOR_DEVICE_FILE_H

#include <link.h>

/* Is told of each of the program's modules, and returns which of its bindings to audit. */
unsigned int device_file_watch(struct link_map *module);

#endif
