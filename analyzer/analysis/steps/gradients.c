/* The autograd thread frees its own temporaries, and zero_grad() the gradients. But the main thread
 * frees a few other results of a backward pass, and does so after each pass of an accumulated
 * batch: the gradient of an input, which checkpointing a frozen model needs, goes with that input,
 * and what was recomputed goes with the graph. */
#include "analysis/steps/gradients.h"

static bool may_be_gradient(struct call_paths *paths, const struct block *block)
{
    return call_path_of(paths, block->stack)->role == ROLE_BACKWARD &&
           sites_facts(paths->sites, block->stack)->activity != ACTIVITY_WORKSPACE;
}

void gradients_note_allocation(struct gradients *gradients, struct call_paths *paths,
                               const struct model *model)
{
    gradients->live += model->allocated && may_be_gradient(paths, model->allocated);
    gradients->freed_size = 0;
}

void gradients_note_free(struct gradients *gradients, struct call_paths *paths,
                         const struct model *model, const struct vrt_record *event)
{
    const struct block *block = model->freed;
    const bool is_new = block->born >= gradients->last_update;
    const bool is_gradient = may_be_gradient(paths, block);
    const bool is_dropped = is_gradient && event->thread != block->thread;
    const bool is_input = is_new && call_path_of(paths, block->stack)->role != ROLE_BACKWARD;
    const bool is_pair = block->requested == gradients->freed_size &&
                         (gradients->freed_gradient ? is_input : is_dropped);

    gradients->live -= is_gradient && is_new;
    gradients->dropped += is_dropped - is_pair;
    gradients->freed_size = !is_pair && (is_dropped || is_input) ? block->requested : 0;
    gradients->freed_gradient = is_dropped;
}

bool gradients_were_dropped(struct gradients *gradients, const struct model *model)
{
    /* With two optimizers, as in a GAN, the other's stay. */
    const bool were_dropped = gradients->dropped > 0 && 3 * gradients->dropped >= gradients->live;

    gradients->dropped = 0;
    if (were_dropped)
        *gradients = (struct gradients){.last_update = model->event_number};
    return were_dropped;
}
