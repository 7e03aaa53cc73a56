#ifndef VRAMTRACE_RENDER_REPORT_H
#define VRAMTRACE_RENDER_REPORT_H

#include "render/json.h"
#include "render/text_parts.h"

void print_report(const struct text_view *view, struct survey *survey);

/* A line with the device's peaks, and one for each kind of memory that they leave out. */
void print_peaks(const struct text_view *view, const struct survey *survey,
                 const struct device_summary *device);

/* Items of `devices`. */
void json_report_devices(struct json *json, struct survey *survey, enum grouping grouping);

#endif
