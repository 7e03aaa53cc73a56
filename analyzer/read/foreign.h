/* Files that people take for a trace or a snapshot. */
#ifndef VRAMTRACE_READ_FOREIGN_H
#define VRAMTRACE_READ_FOREIGN_H

#include "read/byte_source.h"
#include "util/error.h"

#define HOW_TO_RECORD "record one with `vramtrace run -o DIR -- COMMAND`"

/* If the head shows such a file, sets an error that says what it is and what to do. */
bool foreign_file_refuse(const uint8_t *head, size_t length, const char *path, struct error *error);

/* Sets the error for text, should it turn out to hold no message. Reads nothing away. */
void foreign_text_refuse(struct byte_source *text, const char *path, struct error *error);

#endif
