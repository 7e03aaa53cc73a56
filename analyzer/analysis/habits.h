/* What a training program's allocations reveal about its rhythm: when a forward pass, a backward
 * pass or an update begins, and which stacks' blocks are kept for a backward pass. */
#ifndef VRAMTRACE_ANALYSIS_HABITS_H
#define VRAMTRACE_ANALYSIS_HABITS_H

#include "analysis/sites.h"
#include "model/model.h"

enum stage { STAGE_OTHER, STAGE_BACKWARD, STAGE_UPDATE, STAGES };

struct rhythm {
    enum stage stage;
    int64_t begun[STAGES]; /* How often each has begun. */
};

struct habits {
    struct sites *sites;
    bool stackless_is_backward;    /* As in a snapshot with Python frames alone. */
    ARRAY(struct rhythm) devices;  /* By id. */
    ARRAY(uint8_t) thread_stages;  /* A bit for each stage in which it has allocated. */
    ARRAY(uint8_t) stages;         /* By stack. Far denser than the facts, for the cache's sake. */
    ARRAY(bool) freed_in_backward; /* By the stack that allocated. */
};

struct habits habits_create(struct sites *sites, const struct trace *trace);
void habits_free(struct habits *habits);

/* As model_prefetch, which it includes. */
void habits_prefetch(const struct habits *habits, const struct model *model,
                     const struct event_batch *batch);

/* Applies the event to the model, and advances its device's phase whenever the stage changes. */
void habits_apply(struct habits *habits, struct model *model, const struct vrt_record *event,
                  bool restated);

struct rhythm habits_rhythm(const struct habits *habits, const struct device *device);
enum stage habits_stage_of(struct habits *habits, uint32_t stack);
bool habits_ended_in_backward(struct habits *habits, const struct block *block);

#endif
