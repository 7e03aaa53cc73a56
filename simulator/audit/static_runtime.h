#ifndef SIMULATOR_STATIC_RUNTIME_H
#define SIMULATOR_STATIC_RUNTIME_H

#include <link.h>

/* Sends the calls of a runtime that is linked into this module to ours. None of the module's code
 * may have run. */
void static_runtime_redirect(const struct link_map *module);

#endif
