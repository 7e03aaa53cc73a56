/* The latest Python traceback in a log. */
#ifndef VRAMTRACE_READ_MESSAGE_TRACEBACK_H
#define VRAMTRACE_READ_MESSAGE_TRACEBACK_H

#include "read/tables.h"

struct traceback_frame {
    char *file, *function;
    uint32_t line;
};

struct traceback {
    ARRAY(struct traceback_frame) frames; /* The outermost first. */
    bool broken; /* A frame was wrapped or cut, so the rest might blame the wrong line. */
};

bool is_traceback_line(const char *line);
void traceback_add_line(struct traceback *traceback, const char *line);

/* Returns the stack's id, or 0. */
uint32_t traceback_define(const struct traceback *traceback, struct tables *tables);
void traceback_clear(struct traceback *traceback);

#endif
