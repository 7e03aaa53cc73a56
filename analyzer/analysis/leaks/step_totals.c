#include "analysis/leaks/step_totals.h"

#include "analysis/keys.h"
#include "analysis/leaks/births.h"
#include "analysis/ooms.h"
#include "analysis/steps/call_paths.h"
#include "frameworks/frameworks.h"

/* A site that never rests keeps a change for each. */
#define MOST_SAMPLES 1024

/* A graph keeps its pool's segments whether or not they hold a block. */
struct private_pool {
    size_t history;
    int64_t bytes;
};

struct totals_sampler {
    struct step_totals totals, *result;
    const struct steps *steps;
    struct sites *sites;
    struct call_paths paths;
    struct model *model;
    const struct device *device;
    ARRAY(uint32_t) history_of_stack; /* Its index plus 1. */
    struct map history_of_key;        /* Likewise. */
    size_t sample_count;
    int64_t next_step, stride;
    uint64_t next_event, last_step_event;
    uint64_t old_before;  /* For the next sample. */
    ARRAY(size_t) active; /* Histories. */
    bool follows_blocks;  /* If not, as after a checkpoint, the next sample counts them anew. */

    ARRAY(struct private_pool) private_pools;
    struct map private_pool_places; /* Their indexes plus 1. */
    struct map part_places;         /* Likewise, within their histories. */

    /* Only for survivors. */
    struct births births;
};

static uint64_t history_key(struct totals_sampler *sampler, uint32_t stack)
{
    return key_with(site_key(sampler->sites, stack), call_path_of(&sampler->paths, stack)->key);
}

static uint32_t add_history(struct totals_sampler *sampler, const struct block *block,
                            bool is_private_pool)
{
    const struct pool *pool = sampler->model->pools.items[block->pool];
    const uint64_t key = history_key(sampler, block->stack) + is_private_pool;

    if (!map_get(&sampler->history_of_key, key)) {
        struct pool_setup setup =
            pool ? pool_setup_of(sampler->model, pool->device, pool) : (struct pool_setup){0};

        array_push(
            &sampler->totals.histories,
            (struct site_history){
                .key = key,
                .site_key = site_key(sampler->sites, block->stack),
                .origin = block_origin(block),
                .framework = framework_of(&setup),
                .memory = block->memory,
                .may_be_cache = vrt_is_on_host(block->memory) &&
                                (call_path_of(&sampler->paths, block->stack)->has_python ||
                                 sites_facts(sampler->sites, block->stack)->operator_rank),
                .is_in_private_pool = block->span && !block->is_gone && block->span->private_pool,
                .is_private_pool = is_private_pool,
            });
        map_put(&sampler->history_of_key, key, sampler->totals.histories.count);
    }
    return (uint32_t)map_get(&sampler->history_of_key, key);
}

static inline struct site_history *history_of(struct totals_sampler *sampler,
                                              const struct block *block)
{
    if (block->stack >= sampler->history_of_stack.count)
        array_extend(&sampler->history_of_stack, (size_t)block->stack + 1);

    uint32_t *entry = &sampler->history_of_stack.items[block->stack];
    if (!*entry)
        *entry = add_history(sampler, block, false);
    return &sampler->totals.histories.items[*entry - 1];
}

static bool is_held(const struct block *block)
{
    return !block->is_gone && block->freed == NEVER && block->memory != VRT_MEMORY_IMPORTED;
}

static inline void activate(struct totals_sampler *sampler, struct site_history *history)
{
    if (!history->is_active)
        array_push(&sampler->active, (size_t)(history - sampler->totals.histories.items));
    history->is_active = true;
}

static inline struct site_history *count_block(struct totals_sampler *sampler,
                                               const struct block *block, int sign)
{
    struct site_history *history = history_of(sampler, block);
    int64_t *old = block->born < sampler->old_before ? history->next : history->later;

    activate(sampler, history);
    if (block->memory != VRT_MEMORY_IMPORTED) {
        history->next[SERIES_REQUESTED] += sign * block->requested;
        old[SERIES_OLD_BLOCKS] += sign;
        old[SERIES_OLD_BYTES] += sign * block->size;
    }
    return history;
}

static void count_anew(struct totals_sampler *sampler)
{
    array_for_each (history, &sampler->totals.histories) {
        if (history->is_private_pool)
            continue;
        memset(history->next, 0, sizeof history->next);
        memset(history->later, 0, sizeof history->later);
        activate(sampler, history);
    }
    array_for_each (block, &sampler->device->blocks) {
        if (is_held(block))
            count_block(sampler, block, 1);
    }
    sampler->follows_blocks = !sampler->model->restating;
}

static void follow_private_pools(struct totals_sampler *sampler, const struct vrt_record *event)
{
    const bool grows = event->kind == VRT_SEGMENT_ADD;
    const uint64_t number =
        grows ? event->segment.private_pool : event->private_pool_release.private_pool;
    const uint64_t key =
        key_with(number, grows ? event->segment.pool : event->private_pool_release.pool);
    const bool is_new = !map_get(&sampler->private_pool_places, key);

    if (!number || (is_new && !grows))
        return;
    if (is_new) {
        const struct block first = {.pool = (uint16_t)event->segment.pool,
                                    .stack = (uint32_t)event->segment.stack};

        array_push(&sampler->private_pools,
                   (struct private_pool){add_history(sampler, &first, true) - 1, 0});
        map_put(&sampler->private_pool_places, key, sampler->private_pools.count);
    }

    struct private_pool *pool =
        &sampler->private_pools.items[map_get(&sampler->private_pool_places, key) - 1];
    struct site_history *history = &sampler->totals.histories.items[pool->history];
    const int64_t change = grows ? (int64_t)event->segment.size : -pool->bytes;

    activate(sampler, history);
    pool->bytes += change;
    history->later[SERIES_OLD_BYTES] += change;
    history->later[SERIES_OLD_BLOCKS] += grows ? is_new : -1;
    if (!grows)
        map_remove(&sampler->private_pool_places, key);
}

static struct history_part *part_of(struct totals_sampler *sampler, struct site_history *history,
                                    uint32_t stack, uint32_t layer)
{
    const uint64_t key = key_with(site_inner_key(sampler->sites, stack),
                                  probed_layer_key(&sampler->sites->recorded->probed, layer));
    const uint64_t place = key_with(key, history->key);

    if (!map_get(&sampler->part_places, place)) {
        array_push(&history->parts, (struct history_part){.key = key});
        map_put(&sampler->part_places, place, history->parts.count);
    }
    return &history->parts.items[map_get(&sampler->part_places, place) - 1];
}

static void add_to_part(struct totals_sampler *sampler, const struct block *block, size_t sample)
{
    const struct probed *probed = &sampler->sites->recorded->probed;
    const uint64_t layer = block->owner & OWNER_IS_ROLE
                               ? probed->roles.items[block->owner & ~OWNER_IS_ROLE].block_layer
                               : block->owner;
    struct history_part *part =
        part_of(sampler, history_of(sampler, block), block->stack, (uint32_t)layer);

    if (block->requested >= part->origin.requested)
        part->origin = block_origin(block);
    part->bytes += block->size;
    if (!part->births.count || array_last(&part->births)->sample != sample)
        array_push(&part->births, (struct birth){.sample = sample});
    array_last(&part->births)->bytes += block->size;
    array_last(&part->births)->blocks++;
}

static size_t first_sample_when_old(const struct step_totals *totals, uint64_t born)
{
    size_t low = 0;

    for (size_t high = totals->samples.count; low < high;) {
        const size_t middle = low + (high - low) / 2;

        if (totals->samples.items[middle].old_before <= born)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void take_parts(struct totals_sampler *sampler)
{
    array_for_each (block, &sampler->device->blocks) {
        if (is_held(block) && history_of(sampler, block)->changes.count > 1)
            add_to_part(sampler, block, first_sample_when_old(&sampler->totals, block->born));
    }
}

static void add_keepers(struct totals_sampler *sampler)
{
    array_for_each (kept, &sampler->sites->recorded->probed.kept) {
        const uint32_t stack = (uint32_t)kept->stack;
        const uint64_t place = kept->keeper && kept->device == sampler->device->id
                                   ? map_get(&sampler->history_of_key, history_key(sampler, stack))
                                   : 0;

        if (place) {
            struct history_part *part = part_of(
                sampler, &sampler->totals.histories.items[place - 1], stack, (uint32_t)kept->layer);

            array_push(&part->shares, share_of(kept));
        }
    }
}

static void note_change(struct site_history *history, size_t sample)
{
    struct site_change change = {.sample = sample};

    history->is_active = history->later[SERIES_OLD_BLOCKS] || history->later[SERIES_OLD_BYTES];
    for (int kind = 0; kind < SERIES_KINDS; kind++) {
        change.by[kind] = history->next[kind] - history->latest[kind];
        history->latest[kind] = history->next[kind];
        history->next[kind] += history->later[kind];
        history->later[kind] = 0;
    }
    if (change.by[SERIES_OLD_BLOCKS] || change.by[SERIES_OLD_BYTES] || change.by[SERIES_REQUESTED])
        array_push(&history->changes, change);
}

static void close_turnover(struct site_history *history)
{
    if (history->turnover) {
        history->turnover_rises +=
            history->active_intervals++ > 0 && history->turnover > history->previous_turnover;
        history->previous_turnover = history->turnover;
    }
    history->turnover = 0;
}

static void take_sample(struct totals_sampler *sampler)
{
    const struct counters counters = device_counters(sampler->device);
    size_t still_active = 0;

    if (!sampler->follows_blocks || sampler->model->restating)
        count_anew(sampler);
    array_for_each (index, &sampler->active) {
        struct site_history *history = &sampler->totals.histories.items[*index];

        close_turnover(history);
        note_change(history, sampler->totals.samples.count);
        if (history->is_active)
            sampler->active.items[still_active++] = *index;
    }
    sampler->active.count = still_active;
    array_push(&sampler->totals.samples,
               (struct sample){sampler->next_step, sampler->old_before, counters.peak_allocated,
                               counters.peak_reserved});

    sampler->next_step += sampler->stride;
    sampler->next_event = NEVER;
    if (sampler->totals.samples.count < sampler->sample_count) {
        sampler->next_event = sampler->steps->list.items[sampler->next_step - 1].first_event;
        sampler->old_before = sampler->steps->list.items[sampler->next_step - 2].first_event;
    } else {
        take_parts(sampler);
    }
}

static void lose_track(void *state, struct pass *pass)
{
    struct totals_sampler *sampler = state;

    (void)pass;
    sampler->follows_blocks = false;
}

/* Takes a pool's idle bytes as usable, so this is the most that there can be. */
static int64_t room_left(const struct device *device)
{
    const struct device_sums *sums = &device->sums;
    int64_t room = figure_less(sums->capacity, known_or(sums->unseen, 0) + sums->direct +
                                                   sums->pools.allocated + sums->pools.pending);

    array_for_each (pool, &device->pools) {
        if (is_known((*pool)->limit))
            room = smaller(known_or(room, INT64_MAX),
                           figure_less((*pool)->limit, (*pool)->sums.allocated));
    }
    return room;
}

static uint64_t take_due_samples(void *state, struct pass *pass)
{
    struct totals_sampler *sampler = state;

    while (pass_next_number(pass) >= sampler->next_event)
        take_sample(sampler);
    return sampler->next_event;
}

static void observe(void *state, struct pass *pass)
{
    struct totals_sampler *sampler = state;
    struct step_totals *totals = &sampler->totals;
    const struct model *model = sampler->model;

    if (!pass->device || pass->is_restated || !totals->samples.count)
        return;
    if (pass->event->kind == VRT_SEGMENT_ADD || pass->event->kind == VRT_PRIVATE_POOL_RELEASE)
        follow_private_pools(sampler, pass->event);
    if (model->freed) {
        struct site_history *history = count_block(sampler, model->freed, -1);

        if (model->freed->born < sampler->old_before &&
            model->freed->size > history->largest_freed) {
            history->largest_freed = model->freed->size;
            history->origin = block_origin(model->freed);
            history->is_carried_cache =
                sites_facts(sampler->sites, model->freed->stack)->activity == ACTIVITY_CACHING &&
                sites_facts(sampler->sites, model->freed->free_stack)->model_call;
        }
    }
    if (model->allocated) {
        struct site_history *history = count_block(sampler, model->allocated, 1);

        history->turnover = figure_sum(history->turnover, model->allocated->requested);
        if (totals->samples.count > 1)
            totals->least_room =
                smaller(known_or(totals->least_room, INT64_MAX), room_left(sampler->device));
    } else if (model->freed) {
        if (sites_facts(sampler->sites, (uint32_t)model->stack)->traits & TRAIT_COLLECTOR)
            history_of(sampler, model->freed)->is_collected = true;
    } else if (event_is_oom(pass->event) && model->event_number >= sampler->last_step_event) {
        totals->ran_out = true;
    }
}

static int64_t birth_of(const struct totals_sampler *sampler, const struct block *block)
{
    return births_step_of(&sampler->births, (size_t)(block - sampler->device->blocks.items));
}

static void count_before_gaps(struct totals_sampler *sampler)
{
    array_for_each (block, &sampler->device->blocks) {
        if (is_held(block) &&
            birth_of(sampler, block) + 2 <= (int64_t)sampler->births.steps_begun) {
            history_of(sampler, block)->blocks_before_gaps++;
            history_of(sampler, block)->bytes_before_gaps += block->size;
        }
    }
}

static void count_survivors(struct totals_sampler *sampler)
{
    struct step_totals *totals = &sampler->totals;

    for (size_t i = 0; i < sampler->sample_count; i++)
        array_push(&totals->samples, (struct sample){.step = 1 + (int64_t)i * sampler->stride});
    array_for_each (block, &sampler->device->blocks) {
        const int64_t birth = is_held(block) ? birth_of(sampler, block) : INT32_MAX;
        /* It is old from the second step after its own. */
        const size_t first = birth ? (size_t)((birth + sampler->stride) / sampler->stride) : 0;

        if (first >= sampler->sample_count)
            continue;

        struct site_history *history = history_of(sampler, block);
        if (!history->changes.count || array_last(&history->changes)->sample != first)
            array_push(&history->changes, (struct site_change){.sample = first});
        array_last(&history->changes)->by[SERIES_OLD_BLOCKS]++;
        array_last(&history->changes)->by[SERIES_OLD_BYTES] += block->size;
        history->latest[SERIES_OLD_BLOCKS]++;
        history->latest[SERIES_OLD_BYTES] += block->size;
        add_to_part(sampler, block, first);
    }
}

/* A last step that is missing stands at its gap, and its state comes only with the checkpoint. */
static uint64_t await_last_step(void *state, struct pass *pass)
{
    struct totals_sampler *sampler = state;

    if (pass_next_number(pass) < sampler->last_step_event || pass->is_restated ||
        pass->event->kind == VRT_GAP)
        return sampler->last_step_event;
    count_survivors(sampler);
    return NEVER;
}

static void observe_survivors(void *state, struct pass *pass)
{
    struct totals_sampler *sampler = state;
    struct step_totals *totals = &sampler->totals;
    const struct model *model = sampler->model;
    const bool is_here = pass->device == sampler->device;

    if (model->event_number == sampler->steps->first_gap_event)
        count_before_gaps(sampler);
    births_observe(&sampler->births, sampler->steps, model, is_here ? sampler->device : NULL,
                   pass->event);
    if (!is_here || pass->is_restated)
        return;
    if (model->allocated) {
        totals->least_room =
            smaller(known_or(totals->least_room, INT64_MAX), room_left(sampler->device));
    } else if (model->dropped && !totals->samples.count) {
        const struct block *gone = model->dropped;
        struct site_history *history = history_of(sampler, gone);

        history->longest_life = larger(history->longest_life, (int64_t)sampler->births.steps_begun -
                                                                  birth_of(sampler, gone));
    } else if (event_is_oom(pass->event) && totals->samples.count) {
        totals->ran_out = true;
    }
}

static void finish(void *state, struct pass *pass)
{
    struct totals_sampler *sampler = state;

    (void)pass;
    sampler->totals.capacity = sampler->device->sums.capacity;
    add_keepers(sampler);
    *sampler->result = sampler->totals;
    array_free(&sampler->private_pools);
    map_free(&sampler->private_pool_places);
    map_free(&sampler->part_places);
    call_paths_free(&sampler->paths);
    array_free(&sampler->active);
    births_free(&sampler->births);
    array_free(&sampler->history_of_stack);
    map_free(&sampler->history_of_key);
    free(sampler);
}

static struct totals_sampler *create_sampler(struct step_totals *totals, const struct pass *pass,
                                             struct sites *sites, const struct steps *steps,
                                             uint32_t device, int64_t first, int64_t last)
{
    const int64_t stride = (last - first) / MOST_SAMPLES + 1;
    struct totals_sampler *sampler = memory_zeroed(1, sizeof *sampler);

    *sampler = (struct totals_sampler){
        .totals = {sites, .least_room = UNKNOWN},
        .result = totals,
        .steps = steps,
        .sites = sites,
        .paths.sites = sites,
        .model = pass->model,
        .device = pass_device(pass, device),
        .sample_count = (size_t)((last - first) / stride + 1),
        .next_step = first,
        .stride = stride,
        .next_event = steps->list.items[first - 1].first_event,
        .old_before = steps->list.items[first - 1].first_event,
        .last_step_event = array_last(&steps->list)->first_event,
    };
    return sampler;
}

void step_totals_join(struct step_totals *totals, struct pass *pass, struct sites *sites,
                      const struct steps *steps, uint32_t device, int64_t first, int64_t last)
{
    pass_add(pass,
             (struct observer){create_sampler(totals, pass, sites, steps, device, first, last),
                               pass_device(pass, device), take_due_samples, observe, lose_track,
                               .finish = finish});
}

void step_totals_join_survivors(struct step_totals *totals, struct pass *pass, struct sites *sites,
                                const struct steps *steps, uint32_t device)
{
    /* Every device's allocations count towards the serial numbers. */
    pass_add(pass, (struct observer){create_sampler(totals, pass, sites, steps, device, 1,
                                                    (int64_t)steps->list.count),
                                     NULL, await_last_step, observe_survivors, .finish = finish});
}

void step_totals_free(struct step_totals *totals)
{
    array_for_each (history, &totals->histories) {
        array_for_each (part, &history->parts) {
            array_free(&part->births);
            array_free(&part->shares);
        }
        array_free(&history->parts);
        array_free(&history->changes);
    }
    array_free(&totals->histories);
    array_free(&totals->samples);
}

int64_t *step_totals_series(const struct step_totals *totals, const struct site_history *history,
                            enum series kind)
{
    int64_t *series = memory_zeroed(totals->samples.count, sizeof *series);

    array_for_each (change, &history->changes) {
        if (change->sample < totals->samples.count)
            series[change->sample] += change->by[kind];
    }
    for (size_t i = 1; i < totals->samples.count; i++)
        series[i] += series[i - 1];
    return series;
}
