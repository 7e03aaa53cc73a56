#include "analysis/steps/call_paths.h"

#include "analysis/keys.h"
#include "frameworks/frame_rules.h"
#include "util/text.h"

/* By line where there is one, since an unrolled loop has several addresses for a call. */
static uint64_t frame_key(const struct tables *tables, uint32_t stack)
{
    struct stack_walk walk = stack_walk_begin(tables, stack);
    struct location location;
    uint64_t key = 0;

    while (walk.stack == stack && stack_walk_next(&walk, &location))
        key = key_with(key, location_key(&location));
    return key;
}

static bool is_interpreter(const struct location *location)
{
    const char *name = path_base_name(location->module);

    return text_starts_with(name, "python") || text_starts_with(name, "libpython");
}

static uint8_t role_of(const struct stack_facts *facts, const struct call_path *path)
{
    if (facts->traits & (TRAIT_VARIABLE | TRAIT_SET_UP))
        return ROLE_BUILDING;
    /* A graph's first run begins by making the libraries' handles. */
    if (facts->activity == ACTIVITY_RESERVING && facts->library)
        return ROLE_BUILDING;
    if (facts->traits & TRAIT_BACKWARD)
        return ROLE_BACKWARD;
    if (path->in_model)
        return ROLE_MODEL;
    if (facts->activity == ACTIVITY_OPTIMIZER && !(facts->traits & TRAIT_CLOSURE)) {
        /* State that is made outside an update comes from the constructor, or from a file. */
        bool is_set_up = (facts->traits & TRAIT_OPTIMIZER_STATE) && path->role != ROLE_OPTIMIZER;

        return is_set_up ? ROLE_BUILDING : ROLE_OPTIMIZER;
    }
    if (facts->activity == ACTIVITY_BUILDING || facts->activity == ACTIVITY_LOADING)
        return ROLE_BUILDING;
    return ROLE_OTHER;
}

static struct call_path extend(struct call_paths *paths, uint32_t stack)
{
    const struct tables *tables = paths->sites->tables;
    const uint32_t parent = tables->stacks.items[stack].parent;
    const struct stack_facts outer = *sites_facts(paths->sites, parent);
    const struct stack_facts *facts = sites_facts(paths->sites, stack);
    struct call_path path = paths->by_stack.items[parent];
    struct stack_walk walk = stack_walk_begin(tables, stack);
    struct location frame;

    stack_walk_next(&walk, &frame);

    uint64_t key = frame_key(tables, stack);
    bool is_site = facts->own_rank > RANK_NEVER && facts->own.stack != outer.own.stack;
    if ((frame.is_python || is_site) && !path.in_model && path.role != ROLE_BACKWARD)
        path.key = key_with(path.key, key);
    if (!is_interpreter(&frame))
        path.signature = key_with(path.signature, key);
    if (frame.is_python) {
        path.in_side_thread |= !path.has_python && text_ends_with(frame.file, "/threading.py");
        path.has_python = true;
    }
    path.in_model |= facts->activity == ACTIVITY_FORWARD;
    path.role = role_of(facts, &path);
    path.id = 0;
    return path;
}

const struct call_path *call_paths_study(struct call_paths *paths, uint32_t stack)
{
    array_extend(&paths->by_stack, 1);
    for (uint32_t id = (uint32_t)paths->by_stack.count; id <= stack; id++)
        array_push(&paths->by_stack, extend(paths, id));

    struct call_path *path = &paths->by_stack.items[stack];
    uint64_t key = key_with(path->key, path->role);
    if (!map_get(&paths->ids, key))
        map_put(&paths->ids, key, paths->ids.count + 1);
    path->id = (uint32_t)map_get(&paths->ids, key);
    return path;
}

void call_paths_free(struct call_paths *paths)
{
    array_free(&paths->by_stack);
    map_free(&paths->ids);
}
