/* What a trace says of its process. */
#ifndef VRAMTRACE_WRITER_PROPERTIES_H
#define VRAMTRACE_WRITER_PROPERTIES_H

#include <limits.h>
#include <stdint.h>

struct process_identity {
    char host[HOST_NAME_MAX + 1];
    int pid;
    long rank; /* -1 if there is none. */
};

void identify_process(struct process_identity *identity);

/* The caller holds the lock. */
void define_process_properties(const struct process_identity *identity, uint64_t trace_time);

#endif
