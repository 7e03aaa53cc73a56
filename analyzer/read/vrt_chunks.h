/* Finds and unpacks the zstd frames of a .vrt file, holding one at a time. */
#ifndef VRAMTRACE_READ_VRT_CHUNKS_H
#define VRAMTRACE_READ_VRT_CHUNKS_H

#include <stdint.h>
#include <zstd.h>

#include "util/array.h"

enum chunk_status { CHUNK_OK, CHUNK_END, CHUNK_CUT, CHUNK_DAMAGED };

struct chunk_file {
    int descriptor;
    ZSTD_DCtx *context;
    ARRAY(uint8_t) window; /* The file's bytes from `window_offset` on. */
    uint64_t window_offset;
    const uint8_t *packed; /* The chunk that was found last. */
    size_t packed_length;
    ARRAY(uint8_t) unpacked;
};

enum chunk_status chunk_find(struct chunk_file *file, uint64_t offset);

/* Unpacks as little as it can to return the chunk's first byte, or -1. */
int chunk_peek_kind(struct chunk_file *file);

/* Fills `unpacked`, and checks the checksum. */
bool chunk_unpack(struct chunk_file *file);

/* Frees the buffers. The file can still be read afterwards. */
void chunk_file_release(struct chunk_file *file);

#endif
