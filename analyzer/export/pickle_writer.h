/* Streams plain data as pickle protocol 4, with only the opcodes that PyTorch's viewer knows. */
#ifndef VRAMTRACE_EXPORT_PICKLE_WRITER_H
#define VRAMTRACE_EXPORT_PICKLE_WRITER_H

#include <stdbool.h>
#include <stdio.h>

#include "util/map.h"

struct pickle_writer {
    FILE *out;
    struct map strings; /* From a hash of the text to its place in the memo. */
    uint32_t memo_count;
};

struct pickle_writer pickle_write_begin(FILE *out);
void pickle_write_end(struct pickle_writer *writer);

/* A dict's items are a key and a value in turn. */
void pickle_open_dict(struct pickle_writer *writer);
void pickle_close_dict(struct pickle_writer *writer);

/* Each item of a list is written, and then appended. */
void pickle_open_list(struct pickle_writer *writer);
void pickle_append(struct pickle_writer *writer);

void pickle_write_string(struct pickle_writer *writer, const char *text);

/* Each writes a key and its value. */
void pickle_set_string(struct pickle_writer *writer, const char *key, const char *text);
void pickle_set_number(struct pickle_writer *writer, const char *key, uint64_t number);
void pickle_set_bool(struct pickle_writer *writer, const char *key, bool value);
void pickle_set_pair(struct pickle_writer *writer, const char *key, uint64_t first,
                     uint64_t second);

/* Writes the value that `memo` has under `key` again, or returns false if there is none. In that
 * case write the value, and then remember it. */
bool pickle_recall(struct pickle_writer *writer, const struct map *memo, uint64_t key);
void pickle_remember(struct pickle_writer *writer, struct map *memo, uint64_t key);

#endif
