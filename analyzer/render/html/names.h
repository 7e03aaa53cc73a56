/* The frames, stacks and sites that a section refers to by number, so that each is there once. */
#ifndef VRAMTRACE_RENDER_HTML_NAMES_H
#define VRAMTRACE_RENDER_HTML_NAMES_H

#include "analysis/holders.h"
#include "render/json/writer.h"

struct named_call {
    int64_t frame, caller; /* The outermost has an UNKNOWN caller. */
};

struct named_stack {
    int64_t call; /* The innermost, or UNKNOWN. */
    int64_t site, model;
};

struct named_site {
    uint32_t stack;
    bool is_model;
};

/* Start from `sites` alone. Each map gives a number plus one. */
struct names {
    struct sites *sites;
    ARRAY(struct location) frames;
    ARRAY(struct named_call) calls;
    ARRAY(struct named_stack) stacks;
    ARRAY(struct named_site) site_list;
    struct map frame_numbers, call_numbers, stack_numbers, site_numbers;
};

int64_t names_frame(struct names *names, struct frame_ref frame); /* UNKNOWN for none. */
int64_t names_stack(struct names *names, uint32_t stack);

/* `grouping` is BY_SITE or BY_MODEL. */
int64_t names_site(struct names *names, uint32_t stack, enum grouping grouping);

/* Adds `frames`, `calls`, `stacks` and `sites`, and frees the names. */
void names_finish(struct names *names, struct json *json);

#endif
