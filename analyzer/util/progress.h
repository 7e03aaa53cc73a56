/* One line on standard error, shown only on a terminal and only once work has taken a while. */
#ifndef VRAMTRACE_UTIL_PROGRESS_H
#define VRAMTRACE_UTIL_PROGRESS_H

#include <stdint.h>

/* Cheap enough to call for every chunk, from any thread. */
void progress_show(const char *name, uint64_t done, uint64_t total);
void progress_clear(void);

#endif
