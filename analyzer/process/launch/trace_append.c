#include "process/launch/trace_append.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "journal_format.h"
#include "read/vrt_chunks.h"
#include "read/vrt_reader.h"
#include "trace_encoding.h"

#define CHUNK_TARGET_BYTES ((size_t)4 << 20)

struct appender {
    int descriptor;
    off_t end;
    ARRAY(uint8_t) chunk;
    int failure; /* An errno. */
};

/* How long the tables were when the file had them all. */
struct table_counts {
    size_t strings, properties, symbols;
};

static void append_chunk(const uint8_t *chunk, size_t size, void *destination)
{
    struct appender *appender = destination;
    size_t room = ZSTD_compressBound(size);
    char *packed = memory_resize(NULL, room, 1);
    ZSTD_CCtx *context = ZSTD_createCCtx();

    if (!context)
        fail("out of host memory while finishing a trace");
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);

    size_t length = ZSTD_compress2(context, packed, room, chunk, size);
    if (ZSTD_isError(length))
        appender->failure = ENOMEM;
    for (size_t done = 0; !appender->failure && done < length;) {
        ssize_t written = pwrite(appender->descriptor, packed + done, length - done, appender->end);

        if (written <= 0) {
            appender->failure = written ? errno : EIO;
        } else {
            done += (size_t)written;
            appender->end += written;
        }
    }
    ZSTD_freeCCtx(context);
    free(packed);
}

static void flush(struct appender *appender)
{
    append_chunk(appender->chunk.items, appender->chunk.count, appender);
    appender->chunk.count = 0;
}

static uint8_t *make_room(struct appender *appender, size_t length)
{
    if (appender->chunk.count > CHUNK_TARGET_BYTES)
        flush(appender);
    if (appender->chunk.count == 0)
        array_push(&appender->chunk, VRT_CHUNK_DEFINITIONS);
    array_reserve(&appender->chunk, appender->chunk.count + length);
    return appender->chunk.items + appender->chunk.count;
}

static void put_string(struct appender *appender, const char *text)
{
    size_t length = strlen(text);
    uint8_t *end =
        vrt_put_string(make_room(appender, length + VRT_STRING_OVERHEAD_BYTES), text, length);

    appender->chunk.count = (size_t)(end - appender->chunk.items);
}

static void put_record(struct appender *appender, struct vrt_record record)
{
    uint8_t *end = vrt_put_record(make_room(appender, VRT_MAX_RECORD_BYTES), &record);

    appender->chunk.count = (size_t)(end - appender->chunk.items);
}

static void put_additions(struct appender *appender, const struct tables *tables,
                          struct table_counts before)
{
    for (size_t id = before.strings; id < tables->strings.count; id++)
        put_string(appender, tables_string(tables, id));
    for (size_t id = before.properties; id < tables->properties.count; id++)
        put_record(appender,
                   (struct vrt_record){VRT_PROPERTY, .property = tables->properties.items[id]});
    for (size_t frame = 1; frame < tables->frames.count; frame++) {
        for (size_t id = tables->frames.items[frame].first_symbol; id >= before.symbols;
             id = tables->symbols.items[id].next) {
            const struct symbol *symbol = &tables->symbols.items[id];
            struct vrt_symbol fields = {frame, symbol->function, symbol->file, symbol->line};

            put_record(appender, (struct vrt_record){VRT_SYMBOL, .symbol = fields});
        }
    }
    if (appender->chunk.count)
        flush(appender);
}

static bool is_damaged_at(int descriptor, uint64_t offset)
{
    struct chunk_file file = {.descriptor = descriptor};
    enum chunk_status status = chunk_find(&file, offset);

    chunk_file_release(&file);
    return status != CHUNK_END && status != CHUNK_CUT;
}

/* Returns 0 or an errno. */
static int append(int descriptor, struct trace *trace, trace_amendment *amend, void *context)
{
    const struct tables *tables = &trace->tables;
    const struct table_counts before = {tables->strings.count, tables->properties.count,
                                        tables->symbols.count};
    const off_t start = (off_t)vrt_whole_length(trace);
    struct appender appender = {.descriptor = descriptor, .end = start};

    if (vrt_chunks_from_journal(trace, append_chunk, &appender))
        tables_set_property(&trace->tables, JOURNAL_PROPERTY, "");
    amend(trace, context);
    put_additions(&appender, tables, before);
    array_free(&appender.chunk);
    if (ftruncate(descriptor, appender.failure ? start : appender.end) != 0)
        return errno;
    /* A network file system reports a failed write only when it is made to finish it. */
    if (!appender.failure && close(dup(descriptor)) != 0)
        return errno;
    if (!appender.failure)
        vrt_remove_journal(trace);
    return appender.failure;
}

bool trace_append(const char *path, trace_amendment *amend, void *context, struct error *error)
{
    int descriptor = open(path, O_RDWR | O_CLOEXEC);

    if (descriptor < 0)
        return error_set(error, "cannot finish %s: %s", path, strerror(errno));
    /* Two launchers may finish one folder. A file system without locks still gets its names. */
    flock(descriptor, LOCK_EX);

    struct trace *trace = trace_open(path, error);
    bool done = trace != NULL;
    if (done &&
        (trace->format != &vrt_format || is_damaged_at(descriptor, vrt_whole_length(trace))))
        done = error_set(error, "%s is damaged, and was left as it is", path);

    int failure = done ? append(descriptor, trace, amend, context) : 0;
    if (failure)
        done = error_set(error, "cannot finish %s: %s", path, strerror(failure));
    trace_close(trace);
    close(descriptor);
    return done;
}
