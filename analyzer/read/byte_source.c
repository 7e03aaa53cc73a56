#include "read/byte_source.h"

#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "util/array.h"
#include "util/progress.h"

/* Real snapshots and logs unpack to well under 100 times their size, and bombs to 1,000 or more. */
#define MOST_EXPANSION 500
#define FREE_EXPANSION_BYTES ((uint64_t)64 << 20)
#define GZIP_WINDOW_BITS (16 + MAX_WBITS)

static const char cut_short[] = "is cut short: copy it again";
static const char damaged[] = "is damaged, and does not unpack: copy it again";

/* Each layer but the file's own draws on an inner one. */
struct layer {
    struct byte_source source;
    size_t (*produce)(struct layer *layer, uint8_t *out, size_t room); /* 0 at the end. */
    struct layer *inner;
    uint64_t produced;

    int descriptor;
    const char *name;
    uint64_t file_size;

    z_stream gzip;
    ZSTD_DCtx *zstd;
    bool between_frames;

    iconv_t converter;

    uint32_t bits;
    int bit_count;

    uint8_t buffer[BYTE_SOURCE_CAPACITY];
};

static size_t stop(struct layer *layer, const char *problem)
{
    layer->source.problem = layer->inner->source.problem ? layer->inner->source.problem : problem;
    return 0;
}

static size_t produce_file(struct layer *layer, uint8_t *out, size_t room)
{
    ssize_t length = pread(layer->descriptor, out, room, (off_t)layer->produced);

    if (length < 0) {
        layer->source.problem = "cannot be read: check the path and the disk";
        return 0;
    }
    if (layer->name)
        progress_show(layer->name, layer->produced, layer->file_size);
    return (size_t)length;
}

static size_t produce_gzip(struct layer *layer, uint8_t *out, size_t room)
{
    struct byte_source *packed = &layer->inner->source;
    z_stream *stream = &layer->gzip;

    stream->next_out = out;
    stream->avail_out = (uInt)room;
    while (stream->avail_out == room) {
        if (!byte_source_need(packed, 1) && layer->between_frames)
            return stop(layer, NULL);
        stream->next_in = packed->next;
        stream->avail_in = (uInt)byte_source_available(packed);

        int result = inflate(stream, Z_NO_FLUSH);
        packed->next = stream->next_in;
        layer->between_frames = result == Z_STREAM_END;
        if (layer->between_frames) {
            inflateReset(stream);
        } else if (result != Z_OK) {
            stop(layer, result == Z_BUF_ERROR ? cut_short : damaged);
            break;
        }
    }
    return room - stream->avail_out;
}

static size_t produce_zstd(struct layer *layer, uint8_t *out, size_t room)
{
    struct byte_source *packed = &layer->inner->source;
    ZSTD_outBuffer output = {out, room, 0};

    while (output.pos == 0) {
        bool has_input = byte_source_need(packed, 1);
        ZSTD_inBuffer input = {packed->next, byte_source_available(packed), 0};

        if (!has_input && layer->between_frames)
            return stop(layer, NULL);

        size_t result = ZSTD_decompressStream(layer->zstd, &output, &input);
        if (ZSTD_isError(result))
            return stop(layer, "is damaged, or packed with a window over 128 MiB: try `zstd -d`");
        packed->next += input.pos;
        layer->between_frames = result == 0;
        if (!has_input && output.pos == 0)
            return stop(layer, cut_short);
    }
    return output.pos;
}

static size_t produce_text(struct layer *layer, uint8_t *out, size_t room)
{
    struct byte_source *text = &layer->inner->source;
    const size_t longest_character = 4;
    size_t room_left = room;

    byte_source_need(text, longest_character);

    size_t left = byte_source_available(text);
    if (left)
        iconv(layer->converter, (char **)&text->next, &left, (char **)&out, &room_left);
    if (room_left < room)
        return room - room_left;
    return stop(
        layer, left
                   ? "is not in the encoding that its byte order mark names: save it again as UTF-8"
                   : NULL);
}

static int base64_digit(uint8_t character)
{
    if (character >= 'A' && character <= 'Z')
        return character - 'A';
    if (character >= 'a' && character <= 'z')
        return character - 'a' + 26;
    if (character >= '0' && character <= '9')
        return character - '0' + 52;
    return character == '+' ? 62 : character == '/' ? 63 : -1;
}

static size_t produce_base64(struct layer *layer, uint8_t *out, size_t room)
{
    struct byte_source *text = &layer->inner->source;
    size_t length = 0;

    while (length < room && byte_source_need(text, 1) && *text->next != '"') {
        int digit = base64_digit(*text->next++);

        if (digit < 0)
            continue;
        layer->bits = layer->bits << 6 | (uint32_t)digit;
        layer->bit_count += 6;
        if (layer->bit_count >= 8) {
            layer->bit_count -= 8;
            out[length++] = (uint8_t)(layer->bits >> layer->bit_count);
        }
    }
    return length ? length : stop(layer, NULL);
}

static struct layer *add_layer(struct layer *inner,
                               size_t (*produce)(struct layer *, uint8_t *, size_t))
{
    struct layer *layer = memory_resize(NULL, 1, sizeof *layer);

    memset(layer, 0, offsetof(struct layer, buffer));
    layer->source.next = layer->source.end = layer->buffer;
    layer->source.is_packed = inner != NULL;
    layer->produce = produce;
    layer->inner = inner;
    return layer;
}

static bool starts_with(struct layer *file, const char *magic, size_t length)
{
    return byte_source_need(&file->source, length) && memcmp(file->source.next, magic, length) == 0;
}

static struct layer *follow_byte_order_mark(struct layer *layer)
{
    static const struct {
        const char *mark;
        size_t length;
        const char *encoding;
    } marks[] = {
        {"\xef\xbb\xbf", 3, NULL},       {"\xff\xfe\0\0", 4, "UTF-32LE"},
        {"\0\0\xfe\xff", 4, "UTF-32BE"}, {"\xff\xfe", 2, "UTF-16LE"},
        {"\xfe\xff", 2, "UTF-16BE"},
    };

    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (!starts_with(layer, marks[i].mark, marks[i].length))
            continue;
        layer->source.next += marks[i].length;
        if (!marks[i].encoding)
            break;
        layer = add_layer(layer, produce_text);
        layer->converter = iconv_open("UTF-8", marks[i].encoding);
        if (layer->converter == (iconv_t)-1)
            layer->source.problem = "is in an encoding for which this system's iconv has no "
                                    "module: save it again as UTF-8";
        else
            layer->source.encoding = marks[i].encoding;
        break;
    }
    return layer;
}

struct byte_source *byte_source_open(int descriptor, const char *name)
{
    struct layer *layer = add_layer(NULL, produce_file);
    struct stat status;
    bool ready = true;

    layer->descriptor = descriptor;
    layer->name = name;
    layer->file_size = fstat(descriptor, &status) == 0 ? (uint64_t)status.st_size : 0;
    if (starts_with(layer, "\x1f\x8b", 2)) {
        layer = add_layer(layer, produce_gzip);
        ready = inflateInit2(&layer->gzip, GZIP_WINDOW_BITS) == Z_OK;
    } else if (starts_with(layer, "\x28\xb5\x2f\xfd", 4) ||
               starts_with(layer, "\x50\x2a\x4d\x18", 4)) { /* pzstd starts with an index. */
        layer = add_layer(layer, produce_zstd);
        layer->zstd = ZSTD_createDCtx();
        ready = layer->zstd != NULL;
    }
    if (!ready)
        layer->source.problem = "cannot be unpacked: the host is out of memory";
    return &follow_byte_order_mark(layer)->source;
}

struct byte_source *byte_source_decode_base64(struct byte_source *text)
{
    return &add_layer((struct layer *)text, produce_base64)->source;
}

void byte_source_close(struct byte_source *source)
{
    for (struct layer *layer = (struct layer *)source, *inner; layer; layer = inner) {
        inner = layer->inner;
        if (layer->produce == produce_gzip)
            inflateEnd(&layer->gzip);
        if (layer->source.encoding)
            iconv_close(layer->converter);
        ZSTD_freeDCtx(layer->zstd);
        free(layer);
    }
    progress_clear();
}

uint64_t byte_source_file_position(const struct byte_source *source)
{
    const struct layer *layer = (const struct layer *)source;

    while (layer->inner)
        layer = layer->inner;
    return layer->produced - byte_source_available(&layer->source);
}

bool byte_source_refill(struct byte_source *source, size_t wanted)
{
    struct layer *layer = (struct layer *)source;
    size_t length = byte_source_available(source);

    memmove(layer->buffer, source->next, length);
    while (length < wanted && !source->problem) {
        size_t added = layer->produce(layer, layer->buffer + length, sizeof layer->buffer - length);

        if (!added)
            break;
        length += added;
        layer->produced += added;
        if (layer->inner &&
            layer->produced >
                FREE_EXPANSION_BYTES + MOST_EXPANSION * byte_source_file_position(source))
            source->problem = "unpacks to over 500 times its size, which is the limit: if you "
                              "trust it, unpack it first";
    }
    source->next = layer->buffer;
    source->end = layer->buffer + length;
    return length >= wanted;
}
