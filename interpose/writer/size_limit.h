/* Holds the trace under --max-size by dropping the middle of the run. Only the writer calls it. */
#ifndef VRAMTRACE_WRITER_SIZE_LIMIT_H
#define VRAMTRACE_WRITER_SIZE_LIMIT_H

#include "writer/chunk.h"

/* Rewrites the file if `size` more bytes would not fit. Returns 0 or an errno value. */
int size_limit_make_room(uint64_t size);

/* Notes that chunks of this kind and of `size` bytes now end the file. */
void size_limit_appended(enum vrt_chunk_kind kind, const struct event_summary *summary,
                         uint64_t size);

#endif
