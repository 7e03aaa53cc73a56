/* The environment variables through which `vramtrace run`, or a user, configures the tracer. */
#ifndef VRAMTRACE_TRACER_SETTINGS_H
#define VRAMTRACE_TRACER_SETTINGS_H

#define TRACER_LIBRARY "libvramtrace.so"

#define TRACER_ENV_OUTPUT "VRAMTRACE_OUTPUT"
#define TRACER_ENV_CAPACITY "VRAMTRACE_CAPACITY"
#define TRACER_ENV_MAX_SIZE "VRAMTRACE_MAX_SIZE"
#define TRACER_ENV_LAUNCH "VRAMTRACE_LAUNCH"
#define TRACER_ENV_PROBE "VRAMTRACE_PROBE"
#define TRACER_ENV_ORIGIN "VRAMTRACE_ORIGIN" /* The tracer sets it, for its descendants. */

/* A trace with the property answers a file of its name and the suffix with a survey, and then
 * removes that file. */
#define TRACER_PROBE_PROPERTY "probe"
#define TRACER_REQUEST_SUFFIX ".ask"

#define TRACER_DEFAULT_OUTPUT "vramtrace-out"
#define TRACER_SMALLEST_MAX_SIZE (1 << 20)

#endif
