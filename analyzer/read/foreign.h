/* Files that people take for a trace or a snapshot. */
#ifndef VRAMTRACE_READ_FOREIGN_H
#define VRAMTRACE_READ_FOREIGN_H

#include <stddef.h>
#include <stdint.h>

/* What the file is, as words that follow "is"; or NULL if its head shows no such thing. */
const char *foreign_file_kind(const uint8_t *head, size_t length);

#endif
