#include "read/snapshot/wrappings.h"

#include "read/json/walk.h"

#define PICKLE_PROTOCOL_OPCODE 0x80
/* The older format has pickles of a magic number, a version and the system before the data. */
#define LEGACY_NUMBER "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19"
#define LEGACY_HEADERS 3

/* Offsets in the header of a zip archive's first file. */
enum { ZIP_METHOD = 8, ZIP_NAME_LENGTH = 26, ZIP_EXTRA_LENGTH = 28, ZIP_NAME = 30 };

static const char viewer_key[] = "\"base64\":";

static bool is_pickle(const uint8_t *head, size_t length)
{
    const uint8_t oldest = 2, plausible = 9;

    return length >= 2 && head[0] == PICKLE_PROTOCOL_OPCODE && head[1] >= oldest &&
           head[1] <= plausible;
}

static bool is_legacy_save(const uint8_t *head, size_t length)
{
    const size_t within = 24;

    return is_pickle(head, length) &&
           memmem(head, length < within ? length : within, LEGACY_NUMBER, strlen(LEGACY_NUMBER));
}

/* torch.save stores its pickle first, and as it is. Returns where that starts, or NULL. */
static const uint8_t *find_archived(const uint8_t *head, size_t length)
{
    static const char name[] = "/data.pkl";

    if (length < ZIP_NAME || memcmp(head, "PK\3\4", 4) != 0 || head[ZIP_METHOD])
        return NULL;

    const size_t name_end = ZIP_NAME + (head[ZIP_NAME_LENGTH] | head[ZIP_NAME_LENGTH + 1] << 8);
    const size_t start = name_end + (head[ZIP_EXTRA_LENGTH] | head[ZIP_EXTRA_LENGTH + 1] << 8);
    return start <= length && memcmp(head + name_end - strlen(name), name, strlen(name)) == 0
               ? head + start
               : NULL;
}

/* Where the base64 of the viewer's page starts, or NULL. */
static const uint8_t *find_embedded(const uint8_t *head, size_t length)
{
    const uint8_t *key = memmem(head, length, viewer_key, strlen(viewer_key));

    if (!key || !memmem(head, length, "local_files", strlen("local_files")))
        return NULL;
    key += strlen(viewer_key);

    const uint8_t *quote = memchr(key, '"', (size_t)(head + length - key));
    return quote ? quote + 1 : NULL;
}

/* The keys may have been sorted. */
static bool is_json(const uint8_t *head, size_t length)
{
    return json_head_has_key(head, length, "segment_type") ||
           json_head_has_key(head, length, "active_size") ||
           json_head_has_key(head, length, "device_traces") ||
           json_head_has_key(head, length, "allocator_settings");
}

bool snapshot_is_from_torch_save(const uint8_t *head, size_t length)
{
    return is_legacy_save(head, length) || find_archived(head, length);
}

bool snapshot_recognises(const uint8_t *head, size_t length)
{
    return is_pickle(head, length) || find_archived(head, length) || find_embedded(head, length) ||
           is_json(head, length);
}

bool snapshot_is_doubtful(const uint8_t *head, size_t length)
{
    return !find_embedded(head, length) &&
           !memmem(head, length, "segment_type", strlen("segment_type")) &&
           !memmem(head, length, "device_traces", strlen("device_traces"));
}

/* May put a layer on the source. */
static bool parse(struct pickle *pickle, struct byte_source **source, size_t length,
                  struct tables *tables, struct error *error)
{
    const uint8_t *head = (*source)->next;
    const uint8_t *archived = find_archived(head, length);
    const uint8_t *embedded = is_pickle(head, length) ? NULL : find_embedded(head, length);

    if (archived) {
        (*source)->next = archived;
    } else if (embedded) {
        (*source)->next = embedded;
        *source = byte_source_decode_base64(*source);
    } else if (!is_pickle(head, length)) {
        return pickle_parse_json(pickle, *source, tables, error);
    }
    for (int headers = !archived && !embedded && is_legacy_save(head, length) ? LEGACY_HEADERS : 0;
         headers; headers--) {
        if (!pickle_parse(pickle, *source, tables, error))
            return false;
        pickle_free(pickle);
    }
    return pickle_parse(pickle, *source, tables, error);
}

/* A packed file's checksum comes after its last byte. */
static bool check_rest(struct byte_source *source, struct error *error)
{
    while (source->is_packed && byte_source_need(source, 1))
        source->next = source->end;
    return !source->problem || error_set(error, "%s", source->problem);
}

bool snapshot_load(struct trace *trace, struct snapshot *snapshot, struct error *error)
{
    struct byte_source *source = byte_source_open(trace->descriptor, trace->path);
    const size_t length = byte_source_head(source);
    const bool is_saved = snapshot_is_from_torch_save(source->next, length);
    struct pickle pickle;

    const bool loaded = parse(&pickle, &source, length, &trace->tables, error) &&
                        check_rest(source, error) &&
                        snapshot_extract(snapshot, &pickle, &trace->tables, error);
    if (!loaded && is_saved && !snapshot->devices.count)
        error_set(error,
                  "is from torch.save, such as a model checkpoint, and holds no whole memory "
                  "snapshot; nothing in it was run. torch.cuda.memory._dump_snapshot() writes one");
    pickle_free(&pickle);
    byte_source_close(source);
    return loaded;
}
