/* The ways in which people save a snapshot: as a pickle, in the viewer's page, with torch.save in
 * either of its formats, or as JSON. */
#ifndef VRAMTRACE_READ_SNAPSHOT_WRAPPINGS_H
#define VRAMTRACE_READ_SNAPSHOT_WRAPPINGS_H

#include "read/snapshot/history.h"
#include "read/trace.h"

bool snapshot_recognises(const uint8_t *head, size_t length);

/* It may as well be a checkpoint. */
bool snapshot_is_from_torch_save(const uint8_t *head, size_t length);

/* For a head that is recognised: it has none of a snapshot's keys. */
bool snapshot_is_doubtful(const uint8_t *head, size_t length);

/* The error's words follow the file's name. */
bool snapshot_load(struct trace *trace, struct snapshot *snapshot, struct error *error);

#endif
