#include "analysis/holders.h"

#include "analysis/keys.h"

void holder_add(struct holder *holder, const struct holder *part)
{
    if (part->largest_part > holder->largest_part || !holder->example) {
        holder->largest_part = part->largest_part;
        holder->example = part->example;
        holder->stack = part->stack;
        holder->category = part->category;
        holder->is_private_pool = part->is_private_pool;
    }
    holder->bytes += part->bytes;
    holder->live += part->live;
    holder->requested += part->requested;
    holder->blocks += part->blocks;
}

static void merge(holder_list *holders, struct map *indexes, uint64_t key, struct holder part)
{
    uint64_t position = map_get(indexes, key);

    if (!position)
        map_put(indexes, key, position = holders->count + 1);
    array_extend(holders, position);
    part.largest_part = part.bytes;
    holder_add(&holders->items[position - 1], &part);
}

static struct holder holder_of(const struct holding *holding, enum term term)
{
    const struct block *block = holding->block;
    int64_t size = block ? block->size : 0;

    return (struct holder){
        .bytes = term == TERM_STRANDED ? holding->strands : size,
        .live = size,
        .requested = block ? block->requested : 0,
        .blocks = holding->count,
        .example = holding,
        .stack = holding->stack,
        .category = holding->category,
        .is_private_pool = !block,
    };
}

static uint64_t module_key(struct sites *sites, const struct holder *part)
{
    const struct labels labels = holding_labels(sites, part->example);

    if (!labels.module_path)
        return labels.module_class ? hash_text(labels.module_class) : 0;
    return key_with_text(hash_text(labels.model), labels.module_path);
}

/* One call starts an engine, and one function may allocate all its buffers. */
bool holder_is_engines_part(struct sites *sites, const struct holder *holder)
{
    return (sites_facts(sites, holder->stack)->traits & TRAITS_OF_APPLICATIONS) &&
           holder->category != CATEGORY_OTHER;
}

static uint64_t part_key(struct sites *sites, const struct holder *part)
{
    return holder_is_engines_part(sites, part) ? (part->category + 1) << 8 : 0;
}

static uint64_t key_of(struct sites *sites, const struct holder *part, enum grouping grouping)
{
    switch (grouping) {
    case BY_SITE:
        return site_key(sites, part->stack) + part_key(sites, part) + part->is_private_pool;
    case BY_MODEL:
        return site_model_key(sites, part->stack) + part->is_private_pool;
    case BY_LINE:
        return site_line_key(sites, part->stack);
    case BY_MODEL_CALL:
        return site_path_key(sites, sites_facts(sites, part->stack)->model_call);
    case BY_LIBRARY:
        return sites_facts(sites, part->stack)->library + part_key(sites, part);
    case BY_MODULE:
        return module_key(sites, part);
    case BY_MODULE_AND_CATEGORY:
        return key_with(module_key(sites, part), part->category);
    case BY_STACK_AND_MODULE:
        return key_with(module_key(sites, part), part->stack);
    case BY_OPERATOR:
        return hash_text(site_operator(sites, part->stack).text);
    case BY_CATEGORY:
        return part->category;
    default:
        return part->stack;
    }
}

static int largest_first(const void *left, const void *right)
{
    const struct holder *first = left;
    const struct holder *second = right;

    if (first->bytes != second->bytes)
        return COMPARE(second->bytes, first->bytes);
    return first->stack != second->stack ? COMPARE(first->stack, second->stack)
                                         : COMPARE(first->category, second->category);
}

static void sum_by_stack(holder_list *parts)
{
    holder_list sums = {0};
    struct map indexes = {0};

    array_for_each (part, parts)
        merge(&sums, &indexes,
              (uint64_t)part->stack << 32 | part->category << 1 | part->is_private_pool, *part);
    map_free(&indexes);
    array_free(parts);
    *parts = sums;
}

holder_list holders_where(const struct moment *moment, struct sites *sites, enum term term,
                          enum grouping grouping, holding_filter *wanted, const void *context)
{
    holder_list parts = {0};
    holder_list holders = {0};
    struct map indexes = {0};

    /* Many blocks share a stack, and a site's key is slow, so stacks are summed first. */
    array_for_each (holding, &moment->holdings) {
        if (moment_counts_as(moment, holding, term) && (!wanted || wanted(holding, context)))
            merge(&parts, &indexes, labels_key(holding) + !holding->block,
                  holder_of(holding, term));
    }
    map_free(&indexes);
    /* A site's largest part is that of its largest stack, however many modules share the stack. */
    if (grouping != BY_MODULE && grouping < BY_MODULE_AND_CATEGORY)
        sum_by_stack(&parts);
    array_for_each (part, &parts)
        merge(&holders, &indexes, key_of(sites, part, grouping), *part);
    map_free(&indexes);
    array_free(&parts);
    array_sort(&holders, largest_first);
    return holders;
}

holder_list holders_of(const struct moment *moment, struct sites *sites, enum term term,
                       enum grouping grouping)
{
    return holders_where(moment, sites, term, grouping, NULL, NULL);
}

static const char *const grouping_names[] = {
    [BY_SITE] = "site",         [BY_MODEL] = "model",   [BY_STACK] = "stack",
    [BY_CATEGORY] = "category", [BY_MODULE] = "module", [BY_OPERATOR] = "operator"};

const char *grouping_name(enum grouping grouping)
{
    return grouping_names[grouping];
}

bool grouping_parse(const char *name, enum grouping *grouping)
{
    for (size_t i = 0; i < COUNT_OF(grouping_names); i++) {
        if (strcmp(name, grouping_names[i]) == 0) {
            *grouping = (enum grouping)i;
            return true;
        }
    }
    return false;
}
