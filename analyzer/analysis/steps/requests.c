#include "analysis/steps/requests.h"

#include "analysis/labels.h"
#include "analysis/ooms.h"
#include "analysis/steps/marks.h"
#include "inference_facts.h"

/* With fewer, a loop of the user's own is searched for leaks token by token. */
#define LEAST_OWN_REQUESTS 5

/* What lies between two requests, such as the copying of a prompt, goes with the earlier one. */
static void begin_request(struct requests *requests, struct step span)
{
    if (requests->list.count && !requests->had_other_pass)
        array_last(&requests->list)->end_event = span.first_event;
    array_push(&requests->list, span);
    requests->is_request_over = requests->has_looped = requests->had_other_pass = false;
}

static void reach(struct requests *requests, uint64_t end_event, uint64_t end_time)
{
    struct step *spans[] = {array_last(&requests->list), &array_last(&requests->stints)->span};

    for (size_t i = 0; i < COUNT_OF(spans); i++) {
        spans[i]->end_event = end_event;
        spans[i]->end_time = end_time;
    }
}

static bool is_decoding(const struct requests *requests)
{
    return requests->stints.count && array_last(&requests->stints)->phase == PHASE_DECODING;
}

static void add_pass(struct requests *requests, enum token_phase phase, bool is_new,
                     struct step span)
{
    is_new |= !requests->list.count || requests->is_request_over;
    if (is_new)
        begin_request(requests, span);
    else
        reach(requests, span.first_event, array_last(&requests->list)->end_time);
    if (is_new || array_last(&requests->stints)->phase != phase)
        array_push(&requests->stints, (struct stint){span, phase, 0});
    array_last(&requests->stints)->passes++;
    reach(requests, span.end_event, span.end_time);
    requests->has_decoded |= phase == PHASE_DECODING;
}

/* Older versions have no function for the prefill, which is then the first turn of the loop. An
 * assistant model prefills again in every turn. */
static void add_generated_pass(struct requests *requests, const struct model_pass *pass)
{
    const bool is_first = requests->is_request_over || !requests->has_looped;
    const bool is_chunk = (pass->traits & TRAIT_PREFILL) && !is_decoding(requests);

    add_pass(requests, is_first || is_chunk ? PHASE_PREFILL : PHASE_DECODING, false, pass->span);
    requests->has_looped |= (pass->traits & TRAIT_TOKEN_LOOP) != 0;
    requests->has_generate = true;
}

static void end_pass(struct requests *requests)
{
    const struct model_pass pass = requests->pass;

    requests->pass = (struct model_pass){0};
    if (pass.traits & TRAIT_GENERATING) {
        add_generated_pass(requests, &pass);
    } else if (pass.adds_one_token) {
        add_pass(requests, PHASE_DECODING, false, pass.span);
    } else if (pass.cache_length) {
        add_pass(requests, PHASE_PREFILL, !pass.extends_cache || is_decoding(requests), pass.span);
    } else {
        requests->allocations_outside += pass.allocations;
        requests->had_other_pass = true;
        return;
    }
    requests->allocations_inside += pass.allocations;
    requests->stack = requests->stack ? requests->stack : pass.stack;
}

static int64_t length_of(struct sites *sites, const struct block *block)
{
    const struct origin origin = block_origin(block);
    const struct labels labels = labels_of(sites, &origin);

    return labels.rank >= 2 && labels.sizes[labels.rank - 2] ? labels.sizes[labels.rank - 2]
                                                             : UNKNOWN;
}

static void observe_allocation(struct requests *requests, struct sites *sites,
                               const struct model *model)
{
    const struct stack_facts facts = *sites_facts(sites, (uint32_t)model->stack);
    struct model_pass *pass = &requests->pass;

    if (!facts.model_call && pass->span.first_event)
        end_pass(requests);
    if ((facts.traits & (TRAIT_GENERATING | TRAIT_TOKEN_LOOP)) == TRAIT_GENERATING)
        requests->is_request_over |= requests->has_looped || !requests->has_generate;
    if (!facts.model_call) {
        if ((facts.traits & TRAIT_TOKEN_LOOP) && requests->has_looped && !requests->is_request_over)
            reach(requests, model->event_number + 1, model->time);
        return;
    }
    if (!pass->span.first_event)
        *pass = (struct model_pass){
            .span = {.first_event = model->event_number, .start_time = model->time},
            .stack = (uint32_t)model->stack,
            .traits = facts.traits};
    pass->span.end_event = model->event_number + 1;
    pass->span.end_time = model->time;
    pass->allocations++;
    if (facts.activity == ACTIVITY_CACHING && model->allocated && !pass->extends_cache &&
        !(facts.traits & TRAIT_GENERATING))
        pass->cache_length = length_of(sites, model->allocated);
}

/* A cache grows by a copy, after which the model lets go of the old block. */
static void observe_free(struct model_pass *pass, struct sites *sites, const struct block *block)
{
    if (block->born >= pass->span.first_event ||
        sites_facts(sites, block->stack)->activity != ACTIVITY_CACHING ||
        !sites_facts(sites, block->free_stack)->model_call)
        return;
    pass->extends_cache = true;
    pass->adds_one_token = pass->cache_length - 1 <= length_of(sites, block);
}

static void begin_range(struct requests *requests, const struct model *model,
                        const struct vrt_range *range)
{
    const char *name = tables_string(&model->trace->tables, range->name);
    const bool is_prefill = strcmp(name, RANGE_PREFILL) == 0;

    if (!is_prefill && strcmp(name, RANGE_DECODING) != 0)
        return;
    if (!requests->has_ranges) {
        requests->list.count = requests->stints.count = 0;
        *requests = (struct requests){requests->list, requests->stints, .has_ranges = true};
    }
    add_pass(requests, is_prefill ? PHASE_PREFILL : PHASE_DECODING,
             is_prefill && is_decoding(requests),
             (struct step){model->event_number, NEVER, model->time, model->time, STEP_WHOLE});
    requests->open_range = range->id;
}

static void stop_at_gap(struct requests *requests, const struct model *model)
{
    if (requests->pass.span.first_event)
        end_pass(requests);
    if (requests->list.count && array_last(&requests->list)->end_event == NEVER)
        reach(requests, model->event_number, array_last(&requests->list)->end_time);
    requests->is_request_over = requests->had_other_pass = true;
    requests->open_range = 0;
}

void requests_observe(struct requests *requests, struct sites *sites, const struct model *model,
                      const struct vrt_record *event)
{
    if (model->allocated || event_is_oom(event)) {
        if (!requests->has_ranges)
            observe_allocation(requests, sites, model);
    } else if (model->freed) {
        if (requests->pass.cache_length && !requests->pass.extends_cache)
            observe_free(&requests->pass, sites, model->freed);
    } else if (event->kind == VRT_RANGE_BEGIN) {
        begin_range(requests, model, &event->range);
    } else if (event->kind == VRT_RANGE_END && requests->open_range &&
               event->range.id == requests->open_range) {
        reach(requests, model->event_number + 1, model->time);
    } else if (event->kind == VRT_GAP) {
        stop_at_gap(requests, model);
    }
}

static bool are_main_loop(const struct requests *requests)
{
    return requests->has_ranges ||
           (requests->allocations_inside > requests->allocations_outside &&
            (requests->has_generate || requests->list.count >= LEAST_OWN_REQUESTS));
}

bool requests_give_steps(const struct requests *requests, bool may_be_steps, struct steps *steps)
{
    struct requests ended = *requests;

    ended.list = step_list_copy(&requests->list);
    ended.stints = (stint_list){0};
    array_reserve(&ended.stints, requests->stints.count + 1);
    array_for_each (stint, &requests->stints)
        array_push(&ended.stints, *stint);
    if (ended.pass.span.first_event)
        end_pass(&ended);
    /* Training and scoring fill a cache too, and never read it. */
    if (!ended.has_ranges && !ended.has_generate && !ended.has_decoded) {
        requests_free(&ended);
        return false;
    }
    steps->stints = ended.stints;
    steps->request_count = (int64_t)ended.list.count;
    if (!may_be_steps || !are_main_loop(&ended)) {
        array_free(&ended.list);
        return false;
    }
    steps->source = STEPS_FROM_REQUESTS;
    steps->list = ended.list;
    steps->stack = ended.stack;
    return true;
}

void requests_free(struct requests *requests)
{
    array_free(&requests->list);
    array_free(&requests->stints);
}
