/* The tracer's side of vramtrace.h. */
#include "marks/ranges.h"
#include "pools/custom.h"
#include "simulator_settings.h"
#include "support/process.h"
#include "vramtrace.h"
#include "writer/recorder.h"
#include "writer/trace_file.h"

static void push(const char *name)
{
    range_push(name);
}

static void pop(void)
{
    range_pop();
}

static const char *flush(void)
{
    if (!recorder_started())
        return NULL;
    recorder_flush();
    return trace_file_path();
}

EXPORT void vramtrace_note(const char *text)
{
    recorder_start();
    record_note("%s", text);
}

EXPORT const struct vramtrace_functions vramtrace_api = {
    .size = sizeof vramtrace_api,
    .step = mark_step,
    .range_push = push,
    .range_pop = pop,
    .pool_create = custom_pool_create,
    .pool_grow_begin = custom_pool_grow_begin,
    .pool_grow_end = custom_pool_grow_end,
    .pool_alloc = custom_pool_alloc,
    .pool_free = custom_pool_free,
    .pool_out_of_memory = custom_pool_out_of_memory,
    .flush = flush,
};
