#include "render/html/names.h"

#include "frameworks/frame_rules.h"
#include "render/html/document.h"
#include "render/source_line.h"

#define LONGEST_PATH 512

/* Gives the key's number, which is `next` if it is new. */
static size_t number_of(struct map *numbers, uint64_t key, size_t next)
{
    uint64_t entry = map_get(numbers, key);

    if (!entry)
        map_put(numbers, key, entry = next + 1);
    return entry - 1;
}

static int64_t frame_number(struct names *names, const struct location *location)
{
    size_t number = number_of(&names->frame_numbers, location_key(location), names->frames.count);

    if (number == names->frames.count)
        array_push(&names->frames, *location);
    return (int64_t)number;
}

int64_t names_frame(struct names *names, struct frame_ref frame)
{
    struct stack_walk walk = {names->sites->tables, frame.stack, frame.symbol};
    struct location location;

    return stack_walk_next(&walk, &location) ? frame_number(names, &location) : UNKNOWN;
}

/* Adds calls from the innermost outwards, until it meets one that is already there. */
static int64_t innermost_call(struct names *names, uint32_t stack)
{
    struct stack_walk walk = stack_walk_begin(names->sites->tables, stack);
    struct location location;
    int64_t innermost = UNKNOWN;

    for (struct stack_walk here = walk; stack_walk_next(&walk, &location); here = walk) {
        size_t number = number_of(&names->call_numbers, (uint64_t)here.stack << 32 | here.symbol,
                                  names->calls.count);

        if (is_known(innermost))
            array_last(&names->calls)->caller = (int64_t)number;
        else
            innermost = (int64_t)number;
        if (number < names->calls.count)
            break;
        array_push(&names->calls, (struct named_call){frame_number(names, &location), UNKNOWN});
    }
    return innermost;
}

static int64_t site_number(struct names *names, uint64_t key, struct named_site site)
{
    size_t number = number_of(&names->site_numbers, key, names->site_list.count);

    if (number == names->site_list.count)
        array_push(&names->site_list, site);
    return (int64_t)number;
}

int64_t names_stack(struct names *names, uint32_t stack)
{
    size_t number = number_of(&names->stack_numbers, stack, names->stacks.count);
    struct sites *sites = names->sites;

    if (number == names->stacks.count) {
        struct named_stack named = {.call = innermost_call(names, stack)};

        named.site = site_number(names, site_key(sites, stack), (struct named_site){stack, false});
        named.model =
            site_number(names, site_model_key(sites, stack), (struct named_site){stack, true});
        array_push(&names->stacks, named);
    }
    return (int64_t)number;
}

int64_t names_site(struct names *names, uint32_t stack, enum grouping grouping)
{
    int64_t number = names_stack(names, stack);
    const struct named_stack *named = &names->stacks.items[number];

    return grouping == BY_MODEL ? named->model : named->site;
}

static void write_frames(const struct names *names, struct json *json)
{
    const struct sites *sites = names->sites;
    char text[LONGEST_PATH];

    json_begin_rows(json, "frames", "place name path own python");
    array_for_each (frame, &names->frames) {
        size_t length;
        const char *node = frame_autograd_node(frame, &length);
        const struct site_text name = location_function(frame);
        bool is_placed = *frame->file || *frame->module || !*frame->function;

        json_string(json, NULL, is_placed && !node ? location_place(frame).text : "");
        snprintf(text, sizeof text, "%.80s%s%.*s", frame->class_name, *frame->class_name ? "." : "",
                 (int)(node ? length : strlen(name.text)), node ? node : name.text);
        json_string(json, NULL, text);
        snprintf(text, sizeof text, "%s", *frame->file ? frame->file : frame->module);
        json_string(json, NULL, text);
        json_bool(json, NULL,
                  frame_own_rank(frame, sites->own_patterns, sites->own_pattern_count) >=
                      RANK_NAMELESS);
        /* The page never folds these away. */
        json_bool(json, NULL, frame->is_python || frame->is_cut);
    }
    json_end_rows(json);
}

static void write_sites(const struct names *names, struct json *json)
{
    json_begin_rows(json, "sites", "label source");
    array_for_each (named, &names->site_list) {
        struct site site = site_of(names->sites, named->stack);
        bool is_model = named->is_model && site.has_model;

        json_string(json, NULL, is_model ? location_text(&site.model).text : site_text(&site).text);
        json_string(json, NULL, is_model ? "" : source_line_of(names->sites->tables, &site).text);
    }
    json_end_rows(json);
}

void names_finish(struct names *names, struct json *json)
{
    write_frames(names, json);
    write_sites(names, json);
    json_begin_rows(json, "calls", "frame caller");
    array_for_each (call, &names->calls) {
        json_integer(json, NULL, call->frame);
        json_figure(json, NULL, call->caller);
    }
    json_end_rows(json);
    json_begin_rows(json, "stacks", "call site model");
    array_for_each (stack, &names->stacks) {
        json_figure(json, NULL, stack->call);
        json_integer(json, NULL, stack->site);
        json_integer(json, NULL, stack->model);
    }
    json_end_rows(json);
    array_free(&names->frames);
    array_free(&names->calls);
    array_free(&names->stacks);
    array_free(&names->site_list);
    map_free(&names->frame_numbers);
    map_free(&names->call_numbers);
    map_free(&names->stack_numbers);
    map_free(&names->site_numbers);
}
