#include "export/export.h"

#include <inttypes.h>

#include "util/text.h"

static void warn_of_gap(void *unused, struct pass *pass)
{
    (void)unused;
    if (pass->event->kind == VRT_GAP)
        trace_warn(pass->trace, "%s has a gap, and the export lacks the events in it.",
                   pass->trace->path);
}

void export_warn_of_closed_pool(struct trace *trace, const char *name)
{
    trace_warn(trace,
               "vramtrace cannot see into %s, so the export lacks its blocks. How much of it is in "
               "use is unknown, even where the format has to say 0.",
               name);
}

struct pass *export_pass(struct trace *trace, struct observer observer)
{
    struct pass *pass = pass_create(trace);

    pass_add(pass, observer);
    pass_add(pass, (struct observer){.after = warn_of_gap});
    pass->satisfied++;
    pass_run(pass);
    for (size_t id = 1; id < pass->model->pools.count; id++) {
        const struct pool *pool = pass->model->pools.items[id];

        if (pool_shows_only_growth(pool) && pool->counters.peak_reserved)
            export_warn_of_closed_pool(
                trace, tables_string(&trace->tables, trace->tables.pools.items[id].name));
    }
    return pass;
}

int64_t export_ordinal(const struct export_job *job, const struct trace *trace,
                       const struct device *device)
{
    if (!device || device->id == 0)
        return UNKNOWN;

    int64_t ordinal = (uint16_t)trace->tables.devices.items[device->id].ordinal;
    return known_or(job->device, ordinal) == ordinal ? ordinal : UNKNOWN;
}

uint64_t export_oom_request(const struct vrt_record *event)
{
    return event->kind == VRT_POOL_OOM ? event->pool_oom.requested : event->driver_failure.size;
}

char *export_process_name(const struct trace *trace)
{
    int64_t rank = tables_number(&trace->tables, "rank");
    int64_t pid = tables_number(&trace->tables, "pid");

    if (is_known(rank))
        return string_format("rank %" PRId64, rank);
    if (is_known(pid))
        return string_format("pid %" PRId64, pid);
    return text_safe_copy(path_base_name(trace->path));
}

struct origin export_origin(const struct pass *pass)
{
    const struct block *block =
        pass->model->allocated ? pass->model->allocated : pass->model->freed;

    if (block)
        return block_origin(block);
    return pass->event->kind == VRT_POOL_OOM ? request_origin(&pass->event->pool_oom)
                                             : (struct origin){0};
}
