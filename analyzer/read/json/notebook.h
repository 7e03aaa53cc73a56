/* A Jupyter notebook as a log: what its cells printed, without their source. */
#ifndef VRAMTRACE_READ_JSON_NOTEBOOK_H
#define VRAMTRACE_READ_JSON_NOTEBOOK_H

#include "read/byte_source.h"
#include "read/plain_lines.h"
#include "util/error.h"

bool notebook_recognises(struct byte_source *source);

/* Sets `problem` where it could read only the start. Its words follow the file's name. */
void notebook_read_outputs(struct byte_source *source, struct line_cutter *lines,
                           struct error *problem);

#endif
