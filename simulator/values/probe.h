/* The thread on which the probe's Python runs.
 *
 * On the program's own threads it would meet their dispatch modes, torch.compile's hook on frames,
 * their profilers and their signal handlers, and its frames would be in their stacks. */
#ifndef SIMULATOR_VALUES_PROBE_H
#define SIMULATOR_VALUES_PROBE_H

#include "values/text.h"

enum { PROBE_FAILED = -1 };

bool probe_find_python(void);

/* Has the interpreter call this, holding the GIL and no lock of PyTorch's if that is possible. */
void probe_call_soon(int (*function)(void *));

/* Runs the job on the probe's thread, and waits without the GIL. Does nothing once the interpreter
 * has begun to end. The caller holds no lock of ours. */
void probe_run(void (*job)(void *), void *data);
bool probe_is_this_thread(void);

/* For jobs. Loading calls the probe's `start`. */
void probe_load(void);
/* Calls a function of probe/values.py with the arguments, which it frees. The text has opened their
 * list. Returns the function's number, or PROBE_FAILED. */
int64_t probe_ask(const char *function, struct text *arguments);

/* The probe gives the function through which it is asked. */
void vramtrace_values_connect(int64_t (*function)(const char *name, const char *arguments));
void vramtrace_values_note(const char *text);

#endif
