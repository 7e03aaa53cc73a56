/* The traceback before a message, as Python, IPython or rich prints it. */
#ifndef VRAMTRACE_READ_MESSAGE_TRACEBACK_H
#define VRAMTRACE_READ_MESSAGE_TRACEBACK_H

#include <regex.h>

#include "read/message/prefix.h"
#include "read/stack_builder.h"

#define TRACEBACK_FORMS 9

struct traceback_reader {
    struct stack_builder stacks;
    regex_t forms[TRACEBACK_FORMS];
};

void traceback_reader_init(struct traceback_reader *reader, struct tables *tables);
void traceback_reader_free(struct traceback_reader *reader);

/* Returns the stack's id; or 0 if there is none, or a frame is cut, so that the rest might blame
 * the wrong line. */
uint32_t traceback_before(struct traceback_reader *reader, const struct prefix *prefix);

#endif
