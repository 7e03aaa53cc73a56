/* How the parser fills a pickle's containers. */
#ifndef VRAMTRACE_READ_PICKLE_CONTAINERS_H
#define VRAMTRACE_READ_PICKLE_CONTAINERS_H

#include "read/pickle/pickle.h"

#define STRING_OVERHEAD_BYTES 96

struct container_builder {
    struct pickle *pickle;
    struct map shared_runs; /* From a hash of cells to their count and start. */
    ARRAY(pickle_value) keys;
};

pickle_value container_create(struct container_builder *builder, enum pickle_type type);

/* For a dict, `items` alternate between keys and values, and are overwritten. */
void container_append(struct container_builder *builder, pickle_value container,
                      pickle_value *items, size_t count);

/* Counts the values and the bytes that the parser holds besides. */
bool container_builder_is_within_limits(const struct container_builder *builder,
                                        size_t loose_values, uint64_t other_bytes,
                                        const struct byte_source *source, struct error *error);
void container_builder_free(struct container_builder *builder);

#endif
