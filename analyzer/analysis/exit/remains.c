#include "analysis/exit/remains.h"

#include <stdio.h>

#include "analysis/keys.h"
#include "analysis/ooms.h"
#include "frameworks/frameworks.h"

/* A later record of a subject has the totals of the earlier ones, and takes their place. */
static size_t place_of(struct remains *remains, const struct vrt_record *event,
                       size_t subject_fields, size_t count)
{
    const uint64_t key =
        key_with(hash_bytes(event->fields, subject_fields * sizeof event->fields[0]), event->kind);

    return key_place(&remains->places, key, count);
}

void remains_observe(struct remains *remains, const struct vrt_record *event)
{
    size_t place;

    if (event->kind == VRT_END) {
        remains->has_exited = true;
    } else if (event->kind == VRT_BAD_FREE) {
        place = place_of(remains, event, VRT_BAD_FREE_SUBJECT_FIELDS, remains->bad_frees.count);
        array_extend(&remains->bad_frees, place + 1);
        remains->bad_frees.items[place] = event->bad_free;
    } else if (event->kind == VRT_ABANDONED) {
        place = place_of(remains, event, VRT_ABANDONED_SUBJECT_FIELDS, remains->abandoned.count);
        array_extend(&remains->abandoned, place + 1);
        remains->abandoned.items[place] = event->abandoned;
    }
}

static struct short_text owner_named(const char *name)
{
    struct short_text owner;

    snprintf(owner.text, sizeof owner.text, "%.*s", (int)strcspn(name, "/"), name);
    return owner;
}

/* Python need not destroy a package's objects as it exits, and CUB's cache is commonly told not to
 * clean up. So what they still hold says nothing of the program. */
static struct short_text owner_of_frame(const struct location *location)
{
    static const char packages[] = "-packages/";
    const char *framework = frame_framework(location);
    const char *package = strstr(location->is_python ? location->file : location->module, packages);

    if (framework || package)
        return owner_named(framework ? framework : package + strlen(packages));
    return owner_named(strstr(location->function, "::CachingDeviceAllocator::") ? "CUB's cache"
                                                                                : "");
}

/* It is decided by the code that called CUDA, so an extension that a framework calls is the
 * program's own. */
static struct short_text owner_of(struct sites *sites, uint32_t stack)
{
    const uint8_t library = sites_facts(sites, stack)->library;
    struct stack_walk walk = stack_walk_begin(sites->tables, stack);
    struct location location;

    if (library)
        return owner_named(library_name(library));
    while (stack_walk_next(&walk, &location)) {
        const enum own_rank rank =
            frame_own_rank(&location, sites->own_patterns, sites->own_pattern_count);

        if (rank != RANK_NEVER)
            return rank == RANK_CHOSEN ? owner_named("") : owner_of_frame(&location);
    }
    return owner_named("");
}

struct gathering {
    struct remains *remains;
    struct phases *phases;
    struct map places;
};

static void add_blocks(struct gathering *gathering, uint32_t device, const struct block *block,
                       int64_t count)
{
    struct remains *remains = gathering->remains;
    const uint8_t memory = !device && block->pool                ? VRT_MEMORY_PINNED_HOST
                           : block->memory == VRT_MEMORY_PITCHED ? VRT_MEMORY_DEVICE
                                                                 : block->memory;
    const uint64_t key = (uint64_t)block->stack << 32 | device << 8 | memory;

    /* Imported memory is its owner's to free. */
    if (memory >= VRT_MEMORY_IMPORTED)
        return;

    const size_t place = key_place(&gathering->places, key, remains->remnants.count);
    if (place == remains->remnants.count) {
        array_push(&remains->remnants,
                   (struct remnant){block->stack, device, memory, .example = *block,
                                    .category = category_of(gathering->phases, block, false),
                                    .owner = owner_of(gathering->phases->sites, block->stack)});
    }

    struct remnant *remnant = &remains->remnants.items[place];
    remnant->bytes = figure_sum(remnant->bytes, block->size);
    remnant->requested = figure_sum(remnant->requested, block->requested);
    remnant->blocks = figure_sum(remnant->blocks, count);
}

static bool is_drivers(const struct pool *pool)
{
    return pool->kind == VRT_POOL_STREAM_ORDERED || pool->kind == VRT_POOL_GRAPH;
}

/* A framework frees its blocks when their objects die, which at an exit they need not. */
static bool is_programs_to_free(const struct model *model, const struct pool *pool)
{
    if (!pool || is_drivers(pool))
        return true;

    const struct pool_setup setup = pool_setup_of(model, pool->device, pool);
    return pool->kind == VRT_POOL_CUSTOM && framework_of(&setup) == &cuda_framework;
}

static void add_device(struct gathering *gathering, const struct model *model,
                       const struct device *device, const bool *is_checked)
{
    const struct tables *tables = &model->trace->tables;

    array_for_each (block, &device->blocks) {
        if (!block->is_gone && block->freed == NEVER && is_checked[block->pool])
            add_blocks(gathering, device->id, block, 1);
    }
    array_for_each (entry, &device->pools) {
        const struct pool *pool = *entry;
        const int64_t bytes = pool->sums.reserved -
                              (is_checked[pool->id] ? pool->sums.allocated - pool->sums.opaque : 0);

        if (bytes > 0 && !is_drivers(pool))
            array_push(&gathering->remains->caches,
                       (struct held_pool){tables_string(tables, tables->pools.items[pool->id].name),
                                          device->id, bytes});
    }
}

static void add_abandoned(struct gathering *gathering, const struct vrt_abandoned *abandoned)
{
    const int64_t bytes = (int64_t)(abandoned->bytes & INT64_MAX);
    const struct block block = {
        .size = bytes,
        .requested = bytes,
        .freed = NEVER,
        .stack = (uint32_t)abandoned->stack,
        .memory = (uint8_t)abandoned->memory,
    };

    if (abandoned->memory < VRT_MEMORY_IMPORTED)
        add_blocks(gathering, vrt_is_on_host(block.memory) ? 0 : (uint32_t)abandoned->device,
                   &block, (int64_t)abandoned->blocks);
}

void remains_finish(struct remains *remains, const struct model *model, struct phases *phases)
{
    struct gathering gathering = {remains, phases, {0}};

    remains->checks_frees = tables_property(&model->trace->tables, VRT_CHECKS_FREES_PROPERTY);
    if (!remains->has_exited)
        return;

    bool *is_checked = memory_zeroed(model->pools.count, sizeof *is_checked);
    for (size_t id = 0; id < model->pools.count; id++)
        is_checked[id] = is_programs_to_free(model, model->pools.items[id]);
    array_for_each (device, &model->devices)
        add_device(&gathering, model, *device, is_checked);
    array_for_each (abandoned, &remains->abandoned)
        add_abandoned(&gathering, abandoned);
    map_free(&gathering.places);
    free(is_checked);
}

void remains_free(struct remains *remains)
{
    array_free(&remains->remnants);
    array_free(&remains->caches);
    array_free(&remains->bad_frees);
    array_free(&remains->abandoned);
    map_free(&remains->places);
}
