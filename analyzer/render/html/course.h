/* A device's memory over the whole run, for the page's charts. */
#ifndef VRAMTRACE_RENDER_HTML_COURSE_H
#define VRAMTRACE_RENDER_HTML_COURSE_H

#include "analysis/breakdown.h"
#include "analysis/steps/steps.h"
#include "render/json.h"

/* Has no points where the input has no history. */
struct timeline course_of(const struct survey *survey, const struct device_summary *device,
                          size_t points);

/* Adds `timeline`. `breakdown` and `steps` may be NULL. */
void write_course(struct json *json, const struct timeline *timeline,
                  const struct breakdown *breakdown, const struct steps *steps);

#endif
