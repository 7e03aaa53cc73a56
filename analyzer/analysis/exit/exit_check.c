#include "analysis/exit/exit_check.h"

#include "analysis/keys.h"

const char *memory_name(uint64_t memory)
{
    static const char *const names[] = {
        [VRT_MEMORY_DEVICE] = "device",
        [VRT_MEMORY_PITCHED] = "device",
        [VRT_MEMORY_ARRAY] = "array",
        [VRT_MEMORY_VIRTUAL] = "virtual",
        [VRT_MEMORY_MANAGED] = "managed",
        [VRT_MEMORY_PINNED_HOST] = "pinned",
        [VRT_MEMORY_REGISTERED_HOST] = "registered",
        [VRT_MEMORY_IMPORTED] = "imported",
    };

    return memory < COUNT_OF(names) ? names[memory] : "unknown";
}

const char *bad_free_name(uint64_t kind)
{
    static const char *const names[] = {
        [VRT_BAD_FREE_DOUBLE] = "double",
        [VRT_BAD_FREE_INTERIOR] = "interior",
        [VRT_BAD_FREE_MISMATCHED] = "mismatched",
    };

    return kind < COUNT_OF(names) && names[kind] ? names[kind] : "unknown_address";
}

struct caller_walk caller_walk_begin(struct sites *sites, uint32_t stack)
{
    return (struct caller_walk){sites, stack_walk_begin(sites->tables, stack),
                                site_line_key(sites, stack), false};
}

bool caller_walk_next(struct caller_walk *walk, struct location *location)
{
    struct sites *sites = walk->sites;

    while (stack_walk_next(&walk->frames, location)) {
        if (!walk->is_past_site)
            walk->is_past_site = location_key(location) == walk->site;
        else if (frame_own_rank(location, sites->own_patterns, sites->own_pattern_count) >=
                 RANK_OWN)
            return true;
    }
    return false;
}

/* Equal for stacks with the same lines of the program's, however a loop was unrolled. */
static uint64_t path_key(struct sites *sites, uint32_t stack)
{
    struct caller_walk walk = caller_walk_begin(sites, stack);
    struct location location;
    uint64_t key = site_key(sites, stack);

    while (caller_walk_next(&walk, &location))
        key = key_with(key, location_key(&location));
    return key;
}

static void merge(struct remnant *total, const struct remnant *part)
{
    if (!total->blocks) {
        *total = *part;
        return;
    }
    total->bytes = figure_sum(total->bytes, part->bytes);
    total->requested = figure_sum(total->requested, part->requested);
    total->blocks = figure_sum(total->blocks, part->blocks);
}

static void add_remnant(unfreed_list *list, struct map *places, struct sites *sites,
                        const struct remnant *remnant)
{
    const uint64_t kind =
        key_with_text(remnant->device << 8 | remnant->memory, remnant->owner.text);
    size_t place = key_place(places, key_with(kind, site_key(sites, remnant->stack)), list->count);

    array_extend(list, place + 1);

    struct unfreed *unfreed = &list->items[place];
    place =
        key_place(places, key_with(~kind, path_key(sites, remnant->stack)), unfreed->paths.count);
    array_extend(&unfreed->paths, place + 1);
    merge(&unfreed->paths.items[place], remnant);
}

/* It sorts both remnants and what starts with one. */
static int largest_first(const void *left, const void *right)
{
    const struct remnant *first = left, *second = right;
    const int order = COMPARE(second->bytes, first->bytes);

    return order ? order : COMPARE(first->stack, second->stack);
}

static void sum_and_sort(unfreed_list *list)
{
    array_for_each (unfreed, list) {
        array_sort(&unfreed->paths, largest_first);
        array_for_each (path, &unfreed->paths)
            merge(&unfreed->total, path);
    }
    array_sort(list, largest_first);
}

/* --device leaves out the other GPUs, and not the host. */
static bool is_chosen(const struct results *results, uint64_t device)
{
    return !device || results_device(results, (uint32_t)device);
}

static void sort_remnants(struct exit_check *check, const suppression_list *suppressions)
{
    struct sites *sites = &check->results->sites;
    struct map places = {0};

    array_for_each (remnant, &check->results->remains.remnants) {
        const struct exit_totals totals = {remnant->bytes, remnant->blocks, 0};

        if (!is_chosen(check->results, remnant->device))
            continue;
        if (*remnant->owner.text) {
            add_remnant(&check->kept_apart, &places, sites, remnant);
        } else if (suppressions_match(suppressions, FAULT_LEAK, sites->tables, remnant->stack,
                                      check->is_used)) {
            exit_totals_add(&check->suppressed, totals);
        } else {
            add_remnant(&check->unfreed, &places, sites, remnant);
            exit_totals_add(&check->faults, totals);
        }
    }
    map_free(&places);
    sum_and_sort(&check->unfreed);
    sum_and_sort(&check->kept_apart);
}

static void sort_bad_frees(struct exit_check *check, const suppression_list *suppressions)
{
    struct sites *sites = &check->results->sites;
    struct map places = {0};

    array_for_each (bad, &check->results->remains.bad_frees) {
        const struct exit_totals totals = {.bad_frees = (int64_t)bad->count};
        const uint64_t stacks[] = {bad->stack, bad->alloc_stack, bad->free_stack};
        uint64_t key = bad->kind;

        if (!is_chosen(check->results, bad_free_device(bad)))
            continue;
        if (suppressions_match(suppressions, FAULT_FREE, sites->tables, (uint32_t)bad->stack,
                               check->is_used)) {
            exit_totals_add(&check->suppressed, totals);
            continue;
        }
        exit_totals_add(&check->faults, totals);
        for (size_t i = 0; i < COUNT_OF(stacks); i++)
            key = key_with(key, path_key(sites, (uint32_t)stacks[i]));

        const size_t place = key_place(&places, key, check->bad_frees.count);
        array_extend(&check->bad_frees, place + 1);

        struct vrt_bad_free *same = &check->bad_frees.items[place];
        if (same->count)
            same->count = (uint64_t)figure_sum((int64_t)same->count, totals.bad_frees);
        else
            *same = *bad;
    }
    map_free(&places);
}

struct exit_check exit_check_of(struct results *results, const suppression_list *suppressions)
{
    static const suppression_list none = {0};

    if (!suppressions)
        suppressions = &none;

    struct exit_check check = {results,
                               .is_used = memory_zeroed(suppressions->count + 1, sizeof(bool))};
    sort_remnants(&check, suppressions);
    sort_bad_frees(&check, suppressions);
    array_for_each (cache, &results->remains.caches) {
        if (is_chosen(results, cache->device))
            array_push(&check.caches, *cache);
    }
    return check;
}

struct exit_totals exit_faults_to_mention(struct results *results)
{
    struct exit_check check = exit_check_of(results, NULL);
    struct exit_totals faults = check.faults;

    exit_check_free(&check);
    if (results->log.ooms.count && results->caveats.exit_status != 0)
        faults.bytes = faults.blocks = 0;
    return faults;
}

static void free_list(unfreed_list *list)
{
    array_for_each (unfreed, list)
        array_free(&unfreed->paths);
    array_free(list);
}

void exit_check_free(struct exit_check *check)
{
    free_list(&check->unfreed);
    free_list(&check->kept_apart);
    array_free(&check->caches);
    array_free(&check->bad_frees);
    free(check->is_used);
}
