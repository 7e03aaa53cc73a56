/* Tells when a program drops its parameters' gradients, which ends an update. */
#ifndef VRAMTRACE_ANALYSIS_STEPS_GRADIENTS_H
#define VRAMTRACE_ANALYSIS_STEPS_GRADIENTS_H

#include "analysis/steps/call_paths.h"
#include "model/model.h"

/* Zero it to begin. Counts are of blocks that backward passes have made since the last update. */
struct gradients {
    uint64_t last_update; /* An event's number. */
    int64_t live, dropped;
    /* The latest free, for one that follows it at once. */
    int64_t freed_size;
    bool freed_gradient;
};

void gradients_note_allocation(struct gradients *gradients, struct call_paths *paths,
                               const struct model *model);
void gradients_note_free(struct gradients *gradients, struct call_paths *paths,
                         const struct model *model, const struct vrt_record *event);

/* Whether they have gone since the last call. */
bool gradients_were_dropped(struct gradients *gradients, const struct model *model);

#endif
