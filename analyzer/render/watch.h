#ifndef VRAMTRACE_RENDER_WATCH_H
#define VRAMTRACE_RENDER_WATCH_H

#include "render/json.h"
#include "util/terminal.h"
#include "watch/watcher.h"

/* The fullest device in detail, after a row for each if there are several. It shortens the chart
 * and the tables to come near `height` lines. */
void print_watch(const struct terminal *terminal, const live_device_list *devices, int height);

void json_watch_fields(struct json *json, const live_device_list *devices);

#endif
