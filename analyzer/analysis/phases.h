/* What a training program's allocations reveal about its phases: when a forward pass, a backward
 * pass or an update begins, and which stacks' blocks are kept for a backward pass. */
#ifndef VRAMTRACE_ANALYSIS_PHASES_H
#define VRAMTRACE_ANALYSIS_PHASES_H

#include "analysis/sites.h"
#include "model/pass.h"

enum stage { STAGE_OTHER, STAGE_BACKWARD, STAGE_UPDATE, STAGES };

struct pass_counts {
    enum stage stage;
    int64_t begun[STAGES]; /* How often each has begun. */
};

struct phases {
    struct sites *sites;
    bool stacks_name_categories;
    bool stackless_is_backward;        /* As in a snapshot with Python frames alone. */
    ARRAY(struct pass_counts) devices; /* By id. */
    ARRAY(uint8_t) thread_stages;      /* A bit for each stage in which it has allocated. */
    ARRAY(uint8_t) stages;         /* By stack. Far denser than the facts, for the cache's sake. */
    ARRAY(bool) freed_in_backward; /* By the stack that allocated. */
};

struct phases phases_create(struct sites *sites, const struct trace *trace);
void phases_free(struct phases *phases);

/* Call after the model has applied the event. Advances its device's phase if the stage changes. */
void phases_observe(struct phases *phases, struct model *model, const struct vrt_record *event);

/* Gives the blocks of a later pass the phases that they had in the first. */
void phases_join_again(const struct phases *phases, struct pass *pass);

struct pass_counts phases_passes(const struct phases *phases, const struct device *device);
bool phases_ended_in_backward(struct phases *phases, const struct block *block);

void phases_learn_stages(struct phases *phases, uint32_t stack); /* Of the stacks up to this. */

static inline enum stage phases_stage_of(struct phases *phases, uint32_t stack)
{
    if (stack >= phases->stages.count)
        phases_learn_stages(phases, stack);
    return phases->stages.items[stack];
}

#endif
