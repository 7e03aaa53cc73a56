#include "analysis/caveats.h"

#include "analysis/keys.h"
#include "util/text.h"

#define MOST_NOTES 64

struct caveats caveats_create(const struct trace *trace)
{
    return (struct caveats){
        .exit_status = UNKNOWN,
        .simulated = tables_property(&trace->tables, "simulated"),
    };
}

void caveats_free(struct caveats *caveats)
{
    array_free(&caveats->gaps);
    array_free(&caveats->readbacks);
    array_free(&caveats->notes);
    map_free(&caveats->seen);
}

bool readback_reader(const struct sites *sites, uint32_t stack, struct location *reader)
{
    static const char *const wrappers[] = {
        "/torch/_tensor.py",       "/torch/_ops.py",      "/torch/_jit_internal.py",
        "/torch/functional.py",    "/torch/overrides.py", "/torch/nn/functional.py",
        "/torch/utils/_device.py",
    };
    struct stack_walk walk = stack_walk_begin(sites->tables, stack);

    while (stack_walk_next(&walk, reader)) {
        bool is_reader = reader->is_python;

        for (size_t i = 0; i < COUNT_OF(wrappers); i++)
            is_reader &= !text_ends_with(reader->file, wrappers[i]);
        if (is_reader)
            return true;
    }
    return false;
}

static void add_readback(struct caveats *caveats, struct sites *sites,
                         const struct vrt_readback *record)
{
    const struct readback readback = {
        (uint32_t)record->stack, record->use <= VRT_READ_SHAPE ? record->use : VRT_READ_UNKNOWN};
    uint64_t key = key_with(site_line_key(sites, readback.stack), readback.use);
    struct location reader;

    if (readback_reader(sites, readback.stack, &reader))
        key = key_with(key, location_key(&reader));
    if (!map_put(&caveats->seen, key, 1))
        array_push(&caveats->readbacks, readback);
}

void caveats_observe(struct caveats *caveats, struct sites *sites, const struct vrt_record *event,
                     bool restated)
{
    switch (event->kind) {
    case VRT_END:
        caveats->ended = true;
        caveats->exit_status = larger((int64_t)(event->end.maybe_status - 1), UNKNOWN);
        break;
    case VRT_GAP:
        array_push(&caveats->gaps, (struct gap){event->time, event->gap});
        caveats->awaits_counts = true;
        break;
    case VRT_OCCURRENCES:
        caveats->awaits_counts = false;
        break;
    case VRT_NOTE:
        caveats->lacks_events |= event->note.lacks_events != 0;
        if (caveats->notes.count < MOST_NOTES && !map_put(&caveats->seen, event->note.text, 1))
            array_push(&caveats->notes, (uint32_t)event->note.text);
        break;
    case VRT_READBACK:
        add_readback(caveats, sites, &event->readback);
        break;
    case VRT_SEGMENT_ADD:
    case VRT_DRIVER_ALLOC:
        caveats->starts_mid_run |= restated && !caveats->gaps.count;
        break;
    default:
        break;
    }
}

void caveats_finish(struct caveats *caveats, const struct trace *trace)
{
    caveats->lacks_end = !caveats->ended && !(trace->lacks & TRACE_LACKS_END);
    caveats->complete = !caveats->lacks_end && !trace->damaged;
    array_for_each (gap, &caveats->gaps)
        caveats->complete &= gap->record.reason == VRT_GAP_MAX_SIZE;
}
