/* What became of a value that a program read from the simulated GPU. The simulator tells the
 * tracer, and traces keep the number. The probe has the same list. */
#ifndef VRAMTRACE_READ_USE_H
#define VRAMTRACE_READ_USE_H

enum vrt_read_use {
    VRT_READ_UNKNOWN, /* It may be wrong, and nothing is known of its use. */
    VRT_READ_KNOWN,
    /* The rest were assumed. */
    VRT_READ_LOGGED,
    VRT_READ_BRANCH,
    VRT_READ_SHAPE,
};

/* The simulated driver exports this. It is about the calling thread's latest copy to the host. */
enum vrt_read_use vramtrace_simulated_read_use(void);

#endif
