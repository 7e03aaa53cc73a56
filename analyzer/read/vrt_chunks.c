#include "read/vrt_chunks.h"

#include <unistd.h>
#include <zstd_errors.h>

#include "trace_format.h"

#define FIRST_READ_BYTES ((size_t)256 << 10)
#define MAX_PACKED_BYTES (2 * VRT_MAX_CHUNK_BYTES)

static enum chunk_status find_in_window(struct chunk_file *file, uint64_t offset)
{
    if (offset < file->window_offset || offset - file->window_offset >= file->window.count)
        return CHUNK_END;

    size_t start = offset - file->window_offset;
    file->packed = file->window.items + start;
    file->packed_length = ZSTD_findFrameCompressedSize(file->packed, file->window.count - start);
    if (!ZSTD_isError(file->packed_length))
        return CHUNK_OK;
    return ZSTD_getErrorCode(file->packed_length) == ZSTD_error_srcSize_wrong ? CHUNK_CUT
                                                                              : CHUNK_DAMAGED;
}

enum chunk_status chunk_find(struct chunk_file *file, uint64_t offset)
{
    if (find_in_window(file, offset) == CHUNK_OK)
        return CHUNK_OK;
    for (size_t wanted = FIRST_READ_BYTES; wanted <= MAX_PACKED_BYTES; wanted *= 2) {
        array_reserve(&file->window, wanted);

        ssize_t length = pread(file->descriptor, file->window.items, wanted, (off_t)offset);
        file->window_offset = offset;
        file->window.count = length < 0 ? 0 : (size_t)length;
        if (length < 0)
            return CHUNK_DAMAGED;

        enum chunk_status status = find_in_window(file, offset);
        if (status != CHUNK_CUT || (size_t)length < wanted)
            return status;
    }
    return CHUNK_DAMAGED;
}

/* Makes room for the chunk, if it states a size within the format's limit. */
static bool prepare(struct chunk_file *file)
{
    unsigned long long size = ZSTD_getFrameContentSize(file->packed, file->packed_length);

    if (size > VRT_MAX_CHUNK_BYTES)
        return false;
    if (!file->context && !(file->context = ZSTD_createDCtx()))
        fail("out of host memory while unpacking a trace");
    array_reserve(&file->unpacked, size);
    file->unpacked.count = size;
    return true;
}

int chunk_peek_kind(struct chunk_file *file)
{
    uint8_t kind = 0;
    ZSTD_inBuffer in = {file->packed, file->packed_length, 0};
    ZSTD_outBuffer out = {&kind, 1, 0};

    if (!prepare(file))
        return -1;
    ZSTD_DCtx_reset(file->context, ZSTD_reset_session_only);
    return ZSTD_isError(ZSTD_decompressStream(file->context, &out, &in)) ? -1 : kind;
}

bool chunk_unpack(struct chunk_file *file)
{
    return prepare(file) &&
           ZSTD_decompressDCtx(file->context, file->unpacked.items, file->unpacked.count,
                               file->packed, file->packed_length) == file->unpacked.count;
}

void chunk_file_release(struct chunk_file *file)
{
    ZSTD_freeDCtx(file->context);
    file->context = NULL;
    array_free(&file->window);
    array_free(&file->unpacked);
}
