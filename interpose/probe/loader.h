/* Runs the probe: the Python files that lie in probe/ beside this library, as the package
 * _vramtrace_probe of the program's own interpreter. */
#ifndef VRAMTRACE_PROBE_LOADER_H
#define VRAMTRACE_PROBE_LOADER_H

#include "support/python_api.h"

/* Calls the function of probe/FILE.py with a tuple of arguments, which it consumes. Returns a new
 * reference. After a failure it returns NULL, and the trace has a note that starts with `loss`.
 * The caller has found the API, and holds the GIL but not the tracer's lock. */
python_object *probe_call(const char *file, const char *function, python_object *arguments,
                          const char *loss);

#endif
