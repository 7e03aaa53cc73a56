/* Turns a log, as people save and paste it, into plain lines of UTF-8: it undoes UTF-16, colour
 * codes, and the escapes of JSON, Python and HTML. */
#ifndef VRAMTRACE_READ_MESSAGE_LOG_LINES_H
#define VRAMTRACE_READ_MESSAGE_LOG_LINES_H

#include <stdint.h>

#include "read/byte_source.h"

/* How a frame of a Python traceback starts. */
#define FRAME_OPENING "File \""

/* A longer line arrives in pieces. */
#define LOG_MAX_LINE_BYTES 16384

/* `number` counts the file's lines, each of which may hold several escaped ones. */
typedef void log_line_handler(void *context, const char *line, uint64_t number);

void log_lines_read(struct byte_source *source, log_line_handler *handle, void *context);

#endif
