#ifndef VRAMTRACE_RENDER_LEAKS_H
#define VRAMTRACE_RENDER_LEAKS_H

#include "analysis/leaks/leaks.h"
#include "render/json.h"
#include "render/text_parts.h"

/* One device of one process. */
struct leaks_view {
    struct survey *survey;
    const struct steps *steps;
    struct leaks leaks;
};

void print_leaks(const struct text_view *view, const struct leaks_view *leaks);

/* Adds `leaks`, of all devices and largest first, and `devices`. */
void json_leaks_fields(struct json *json, const struct leaks_view *views, size_t count);

/* One leak's site, kind, rate and evidence. */
void json_leak_fields(struct json *json, struct sites *sites, const struct leak *leak);

#endif
