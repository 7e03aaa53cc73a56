/* Finds the messages in a log's lines. */
#ifndef VRAMTRACE_READ_MESSAGE_SCANNER_H
#define VRAMTRACE_READ_MESSAGE_SCANNER_H

#include "read/message/message.h"

struct scanner *scanner_create(struct trace *trace, struct log *log);
void scanner_add_line(void *context, const char *text, int64_t number);

/* Frees it. Returns how many messages were left out, as there were too many different ones. */
int64_t scanner_finish(struct scanner *scanner);

#endif
