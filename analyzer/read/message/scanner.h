/* Finds the messages in a log's lines. */
#ifndef VRAMTRACE_READ_MESSAGE_SCANNER_H
#define VRAMTRACE_READ_MESSAGE_SCANNER_H

#include "read/byte_source.h"
#include "read/message/message.h"

/* Returns how many messages were left out because there were over MOST_MESSAGES different ones. */
int64_t messages_scan(struct byte_source *source, struct tables *tables, message_list *messages);

#endif
