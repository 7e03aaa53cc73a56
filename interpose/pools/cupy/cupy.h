/* CuPy's pool calls the memory hooks of the current thread, which are Python objects. Ours is made
 * of C functions. CuPy holds the GIL whenever it calls any code of this adapter. */
#ifndef VRAMTRACE_POOLS_CUPY_CUPY_H
#define VRAMTRACE_POOLS_CUPY_CUPY_H

#include "pools/pool.h"
#include "support/python_api.h"

/* The methods of a cupy.cuda.MemoryHook, ending in a row of zeros. */
extern struct python_method cupy_hook_methods[];

#endif
