#include "read/probed.h"

#include "read/tables.h"

#define MOST_STAND_INS 64
#define MOST_KEPT ((uint64_t)1 << 44)

void probed_init(struct probed *probed)
{
    array_extend(&probed->layers, 1);
    array_extend(&probed->roles, 1);
    array_extend(&probed->surveys, 1);
    array_extend(&probed->keepers, 1);
    array_extend(&probed->kept, 1);
}

void probed_free(struct probed *probed)
{
    array_free(&probed->layers);
    array_free(&probed->roles);
    array_free(&probed->surveys);
    array_free(&probed->keepers);
    array_free(&probed->kept);
    map_free(&probed->role_by_serial);
    map_free(&probed->gradient_by_birth);
    map_free(&probed->inner_layers);
    free(probed->role_filter);
}

size_t probed_count(const struct probed *probed)
{
    return probed->layers.count + probed->roles.count + probed->surveys.count +
           probed->keepers.count + probed->kept.count;
}

uint32_t probed_layer(const struct probed *probed, uint64_t layer)
{
    for (int step = 0; step < MOST_STAND_INS && probed->layers.items[layer].stand_in; step++)
        layer = probed->layers.items[layer].stand_in;
    return (uint32_t)layer;
}

uint64_t probed_layer_key(const struct probed *probed, uint64_t layer)
{
    const struct layer *named = &probed->layers.items[probed_layer(probed, layer)];
    const uint32_t names[] = {named->class_name, named->path, named->model};

    return hash_bytes(names, sizeof names);
}

static uint64_t birth_key(uint64_t stack, uint64_t layer, uint64_t requested)
{
    const uint64_t parts[] = {stack, layer, requested};

    return hash_bytes(parts, sizeof parts);
}

uint32_t probed_role(const struct probed *probed, uint64_t serial,
                     const struct vrt_block_alloc *block)
{
    const uint32_t id = (uint32_t)map_get(&probed->role_by_serial, serial);
    const struct vrt_role *role = &probed->roles.items[id];

    return role->stack == block->stack && role->requested == block->requested ? id : 0;
}

uint32_t probed_gradient_like(const struct probed *probed, uint64_t stack, uint64_t layer,
                              uint64_t requested)
{
    return probed->gradient_by_birth.count
               ? (uint32_t)map_get(&probed->gradient_by_birth, birth_key(stack, layer, requested))
               : 0;
}

static bool are_below(const uint64_t *ids, size_t count, size_t limit)
{
    while (count && ids[count - 1] < limit)
        count--;
    return !count;
}

static void count_inner_layer(struct tables *tables, const struct layer *layer, int change)
{
    struct map *counts = &tables->probed.inner_layers;

    if (layer->stand_in || !*tables_string(tables, layer->path))
        return;

    const uint64_t count = map_remove(counts, layer->model) + (uint64_t)change;
    if (count)
        map_put(counts, layer->model, count);
}

static void replace_layer(struct tables *tables, const struct vrt_same_layer *record)
{
    struct layer *earlier = &tables->probed.layers.items[record->earlier];

    count_inner_layer(tables, earlier, -1);
    earlier->stand_in = (uint32_t)record->later;
}

static bool add_layer(struct tables *tables, const struct vrt_layer *record)
{
    struct probed *probed = &tables->probed;

    if (!are_below((const uint64_t[]){record->class_name, record->path, record->model}, 3,
                   tables->strings.count) ||
        record->caller >= probed->layers.count)
        return false;
    array_push(&probed->layers, (struct layer){(uint32_t)record->class_name, (uint32_t)record->path,
                                               (uint32_t)record->model, (uint32_t)record->caller});
    count_inner_layer(tables, array_last(&probed->layers), 1);
    return true;
}

static bool add_role(struct tables *tables, const struct vrt_role *role)
{
    struct probed *probed = &tables->probed;
    const uint64_t id = probed->roles.count;

    if (role->layer >= probed->layers.count || role->block_layer >= probed->layers.count ||
        role->name >= tables->strings.count || role->stack >= tables->stacks.count)
        return false;
    array_push(&probed->roles, *role);

    /* A sharded parameter is at times known only to its optimizer, which has no name for it. */
    const struct vrt_role *earlier =
        &probed->roles.items[map_get(&probed->role_by_serial, role->serial)];
    if (earlier->kind == role->kind && earlier->layer && !role->layer)
        return true;
    if (!probed->role_filter)
        probed->role_filter = memory_zeroed(ROLE_FILTER_WORDS, sizeof *probed->role_filter);
    probed->role_filter[role->serial / 64 % ROLE_FILTER_WORDS] |= (uint64_t)1 << role->serial % 64;
    map_put(&probed->role_by_serial, role->serial, id);
    if (role->kind == VRT_ROLE_GRADIENT)
        map_put(&probed->gradient_by_birth,
                birth_key(role->stack, role->block_layer, role->requested), id);
    return true;
}

static bool is_valid(const struct tables *tables, const struct vrt_record *record)
{
    const struct probed *probed = &tables->probed;
    const struct vrt_kept *kept = &record->kept;

    switch (record->kind) {
    case VRT_SAME_LAYER:
        return are_below(record->fields, 2, probed->layers.count) && record->same_layer.earlier &&
               record->same_layer.later;
    case VRT_SURVEY:
        return record->survey.oom_stack < tables->stacks.count && record->survey.time < INT64_MAX;
    case VRT_KEEPER:
        return record->keeper.survey < probed->surveys.count &&
               are_below(&record->fields[2], 4, tables->strings.count) &&
               are_below(&record->fields[6], 3, INT64_MAX);
    default:
        return kept->keeper < probed->keepers.count && kept->device < tables->devices.count &&
               kept->stack < tables->stacks.count && kept->layer < probed->layers.count &&
               kept->bytes < MOST_KEPT && kept->blocks < MOST_KEPT;
    }
}

uint32_t probed_define(struct tables *tables, const struct vrt_record *record)
{
    struct probed *probed = &tables->probed;

    if (record->kind == VRT_LAYER)
        return add_layer(tables, &record->layer) ? (uint32_t)probed->layers.count - 1 : 0;
    if (record->kind == VRT_ROLE)
        return add_role(tables, &record->role);
    if (!is_valid(tables, record))
        return 0;
    if (record->kind == VRT_SAME_LAYER)
        replace_layer(tables, &record->same_layer);
    else if (record->kind == VRT_SURVEY)
        array_push(&probed->surveys, record->survey);
    else if (record->kind == VRT_KEEPER)
        array_push(&probed->keepers, record->keeper);
    else
        array_push(&probed->kept, record->kept);
    return 1;
}
