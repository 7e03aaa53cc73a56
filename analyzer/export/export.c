#include "export/export.h"

#include <inttypes.h>

#include "util/text.h"

static void read_batch(struct export_pass *pass)
{
    pass->next = NULL;
    while (!pass->next && trace_read(pass->trace, &pass->batch))
        pass->next = pass->batch.count ? pass->batch.events : NULL;
}

struct export_pass export_pass_begin(struct trace *trace)
{
    struct export_pass pass = {.trace = trace, .model = model_create(trace)};

    trace_rewind(trace);
    read_batch(&pass);
    return pass;
}

bool export_pass_next(struct export_pass *pass)
{
    int64_t contradictions = pass->model->contradictions;

    if (!pass->next) {
        model_finish(pass->model);
        return false;
    }
    pass->event = *pass->next++;
    pass->restated = pass->batch.restated;
    if (pass->next == pass->batch.events + pass->batch.count)
        read_batch(pass);
    pass->ends_state = pass->restated && !(pass->next && pass->batch.restated);
    pass->device = model_apply(pass->model, &pass->event, pass->restated);
    pass->contradicted = pass->model->contradictions != contradictions;
    if (pass->event.kind == VRT_GAP)
        trace_warn(pass->trace, "%s has a gap, and the export lacks the events in it.",
                   pass->trace->path);
    return true;
}

void export_pass_end(struct export_pass *pass)
{
    model_destroy(pass->model);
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
