/* A PyTorch memory snapshot: each device's history, then its final segments.
 *
 * Like PyTorch's own it leaves out direct allocations, unless the device has no pool. Those, and
 * the blocks of a pool that hides its segments, each stand in a segment of their own. */
#include "export/export.h"
#include "export/pickle_writer.h"
#include "model/moment_tracker.h"

/* For memory that has no address, such as a virtual-memory handle. No real address is so high, and
 * the viewer's JavaScript still holds these exactly. */
#define FIRST_MADE_UP_ADDRESS ((uint64_t)1 << 52)

struct writer {
    const struct export_job *job;
    struct trace *trace;
    struct pickle_writer pickle;
    struct sites sites;
    struct map frames, stacks; /* Their places in the pickle's memo. */
    struct map made_up;        /* From a block's birth to its address. */
    uint64_t next_made_up;
    uint64_t start_time;
    uint64_t history_start; /* A history has no gaps, so it starts after this event. */
    struct model *final;
    struct map range_names; /* Each plus 1, by id. */
    bool is_after_gap;
};

static void write_frame(struct writer *writer, const struct location *location)
{
    struct pickle_writer *pickle = &writer->pickle;

    pickle_open_dict(pickle);
    pickle_set_string(pickle, "name",
                      *location->function ? location->function : location_place(location).text);
    pickle_set_string(pickle, "filename", *location->file ? location->file : "??");
    pickle_set_number(pickle, "line", location->line);
    pickle_close_dict(pickle);
}

static void set_frames(struct writer *writer, uint32_t stack)
{
    const struct tables *tables = &writer->trace->tables;
    struct pickle_writer *pickle = &writer->pickle;
    struct stack_walk walk = stack_walk_begin(tables, stack);
    struct location location;

    pickle_write_string(pickle, "frames");
    if (pickle_recall(pickle, &writer->stacks, stack))
        return;
    pickle_open_list(pickle);
    pickle_remember(pickle, &writer->stacks, stack);
    for (struct stack_walk at = walk; stack_walk_next(&walk, &location); at = walk) {
        uint64_t key = (uint64_t)tables->stacks.items[at.stack].frame << 32 | at.symbol;

        if (!pickle_recall(pickle, &writer->frames, key)) {
            write_frame(writer, &location);
            pickle_remember(pickle, &writer->frames, key);
        }
        pickle_append(pickle);
    }
}

/* PyTorch's recorder has this key for the program's own notes on a block. */
static void set_labels(struct writer *writer, struct origin origin)
{
    const struct labels labels = labels_of(&writer->sites, &origin);

    if (origin.owner || origin.shape)
        pickle_set_string(&writer->pickle, "user_metadata",
                          labels_text(&writer->sites, &labels).text);
}

static bool is_exported(const struct writer *writer, uint32_t device, const struct block *block)
{
    return block->pool || (!device_has_pool(writer->final->devices.items[device]) &&
                           vrt_is_on_card(block->memory) && block->size > 0);
}

static uint64_t address_of(struct writer *writer, const struct block *block)
{
    if (block->pool || (block->address && block->memory != VRT_MEMORY_ARRAY))
        return block->address;
    if (!map_get(&writer->made_up, block->born)) {
        map_put(&writer->made_up, block->born, writer->next_made_up);
        writer->next_made_up += (uint64_t)block->size;
    }
    return map_get(&writer->made_up, block->born);
}

static void open_entry(struct writer *writer, const struct pass *pass, const char *action,
                       uint64_t size, uint64_t stream)
{
    struct pickle_writer *pickle = &writer->pickle;

    pickle_open_dict(pickle);
    pickle_set_string(pickle, "action", action);
    pickle_set_number(pickle, "size", size);
    pickle_set_number(pickle, "stream", stream);
    if (!(writer->trace->lacks & TRACE_LACKS_TIMES))
        pickle_set_number(pickle, "time_us", writer->start_time + pass->model->time);
    set_frames(writer, (uint32_t)pass->model->stack);
}

static void close_item(struct writer *writer)
{
    pickle_close_dict(&writer->pickle);
    pickle_append(&writer->pickle);
}

/* "block_size" is our own addition, which spares the reader from inferring it. */
static void write_block_entry(struct writer *writer, const struct pass *pass, const char *action,
                              const struct block *block)
{
    open_entry(writer, pass, action, (uint64_t)block->requested, block->stream);
    pickle_set_number(&writer->pickle, "addr", address_of(writer, block));
    if (!(writer->trace->lacks & TRACE_LACKS_BLOCK_SIZES))
        pickle_set_number(&writer->pickle, "block_size", (uint64_t)block->size);
    if (block == pass->model->allocated)
        set_labels(writer, block_origin(block));
    close_item(writer);
}

static void write_segment_entry(struct writer *writer, const struct pass *pass, bool adds,
                                const struct vrt_segment *segment)
{
    static const char *const actions[2][2] = {{"segment_free", "segment_alloc"},
                                              {"segment_unmap", "segment_map"}};

    open_entry(writer, pass, actions[segment->flags & VRT_SEGMENT_EXPANDABLE][adds], segment->size,
               segment->stream);
    pickle_set_number(&writer->pickle, "addr", segment->address);
    pickle_set_pair(&writer->pickle, "pool_id", 0, segment->private_pool);
    close_item(writer);
}

static void write_own_segment_entry(struct writer *writer, const struct pass *pass, bool adds,
                                    const struct block *block)
{
    struct vrt_segment segment = {.address = address_of(writer, block),
                                  .size = (uint64_t)block->size,
                                  .stream = block->stream};

    if (!block->span)
        write_segment_entry(writer, pass, adds, &segment);
}

/* What a removal or a completed free concerns is gone from the model once it has been applied. */
struct departing {
    struct block block;
    struct span span;
};

static struct departing about_to_depart(const struct pass *pass)
{
    const struct vrt_record *event = pass->event;
    struct departing departing = {0};

    if (event->kind != VRT_BLOCK_FREE_COMPLETED && event->kind != VRT_SEGMENT_REMOVE)
        return departing;

    const struct pool *pool = pass->model->pools.items[event->block_free.pool];
    uint64_t address = event->block_free.address;
    if (pool && map_get(&pool->blocks, address))
        departing.block = pool->device->blocks.items[map_get(&pool->blocks, address) - 1];
    for (size_t i = 0; pool && event->kind == VRT_SEGMENT_REMOVE && i < pool->spans.count &&
                       pool->starts.items[i] <= address;
         i++)
        departing.span = *pool->spans.items[i];
    return departing;
}

static void write_entries(struct writer *writer, const struct pass *pass,
                          const struct departing *departing, bool is_contradicted)
{
    const struct vrt_record *event = pass->event;
    const struct block *allocated = pass->model->allocated;
    const struct block *freed = pass->model->freed;
    const struct block *completed = event->kind == VRT_BLOCK_FREE_COMPLETED   ? &departing->block
                                    : event->kind == VRT_BLOCK_FREE_REQUESTED ? NULL
                                                                              : freed;
    uint32_t device = pass->device->id;

    if (freed && is_exported(writer, device, freed))
        write_block_entry(writer, pass, "free_requested", freed);
    if (completed && completed->born && is_exported(writer, device, completed)) {
        write_block_entry(writer, pass, "free_completed", completed);
        write_own_segment_entry(writer, pass, false, completed);
        map_remove(&writer->made_up, completed->born);
    }
    if (allocated && is_exported(writer, device, allocated)) {
        write_own_segment_entry(writer, pass, true, allocated);
        write_block_entry(writer, pass, "alloc", allocated);
    }
    if (event->kind == VRT_SEGMENT_ADD && !is_contradicted)
        write_segment_entry(writer, pass, true, &event->segment);
    if (event->kind == VRT_SEGMENT_REMOVE && !is_contradicted) {
        struct vrt_segment segment = event->segment;

        segment.stream = departing->span.stream;
        segment.private_pool = departing->span.private_pool;
        segment.flags = departing->span.flags;
        write_segment_entry(writer, pass, false, &segment);
    }
    if (event_is_oom(event)) {
        open_entry(writer, pass, "oom", export_oom_request(event),
                   event->kind == VRT_POOL_OOM ? event->pool_oom.stream : 0);
        pickle_set_number(&writer->pickle, "device_free",
                          (uint64_t)known_or(ledger_from_sums(&pass->device->sums).free, 0));
        close_item(writer);
    }
}

struct history {
    struct writer *writer;
    int64_t ordinal;
    struct departing departing;
    int64_t contradictions; /* Before the event. */
};

static uint64_t prepare_entries(void *state, struct pass *pass)
{
    struct history *history = state;

    history->departing = about_to_depart(pass);
    history->contradictions = pass->model->contradictions;
    return 0;
}

static void follow_history(void *state, struct pass *pass)
{
    const struct history *history = state;
    struct writer *writer = history->writer;

    if (pass->model->event_number > writer->history_start &&
        export_ordinal(writer->job, writer->trace, pass->device) == history->ordinal)
        write_entries(writer, pass, &history->departing,
                      pass->model->contradictions != history->contradictions);
}

static void write_history(struct writer *writer, int64_t ordinal)
{
    struct history history = {writer, .ordinal = ordinal};

    pass_destroy(export_pass(writer->trace, (struct observer){&history, NULL, prepare_entries,
                                                              .after = follow_history}));
}

static void write_histories(struct writer *writer)
{
    ARRAY(bool) is_used = {0}; /* By ordinal. */

    array_for_each (device, &writer->final->devices) {
        int64_t ordinal = export_ordinal(writer->job, writer->trace, *device);

        if (is_known(ordinal)) {
            array_extend(&is_used, (size_t)ordinal + 1);
            is_used.items[ordinal] = !(writer->trace->lacks & TRACE_LACKS_HISTORY);
        }
    }
    pickle_write_string(&writer->pickle, "device_traces");
    pickle_open_list(&writer->pickle);
    for (size_t ordinal = 0; ordinal < is_used.count; ordinal++) {
        pickle_open_list(&writer->pickle);
        if (is_used.items[ordinal])
            write_history(writer, (int64_t)ordinal);
        pickle_append(&writer->pickle);
    }
    array_free(&is_used);
}

static void write_block(struct writer *writer, const char *state, uint64_t address,
                        const struct block *block)
{
    struct pickle_writer *pickle = &writer->pickle;

    if (block->size <= 0)
        return;
    pickle_open_dict(pickle);
    pickle_set_number(pickle, "address", address);
    pickle_set_number(pickle, "size", (uint64_t)block->size);
    pickle_set_number(pickle, "requested_size", (uint64_t)block->requested);
    pickle_set_string(pickle, "state", state);
    set_frames(writer, block->stack);
    set_labels(writer, block_origin(block));
    close_item(writer);
}

static void write_segment(struct writer *writer, int64_t ordinal, const struct span *segment,
                          const struct block *const *blocks, size_t block_count)
{
    struct pickle_writer *pickle = &writer->pickle;
    uint64_t position = segment->address;
    int64_t allocated = 0, active = 0, requested = 0;

    pickle_open_dict(pickle);
    pickle_write_string(pickle, "blocks");
    pickle_open_list(pickle);
    for (size_t i = 0; i < block_count; i++) {
        const struct block *block = blocks[i];
        uint64_t address = address_of(writer, block);
        bool is_live = block->freed == NEVER;

        write_block(writer, "inactive", position,
                    &(struct block){.size = (int64_t)(address - position)});
        write_block(writer, is_live ? "active_allocated" : "active_pending_free", address, block);
        position = address + (uint64_t)block->size;
        allocated += is_live ? block->size : 0;
        active += block->size;
        requested += block->requested;
    }
    write_block(
        writer, "inactive", position,
        &(struct block){.size = (int64_t)(segment->address - position + (uint64_t)segment->size)});
    pickle_set_number(pickle, "device", (uint64_t)ordinal);
    pickle_set_number(pickle, "address", segment->address);
    pickle_set_number(pickle, "total_size", (uint64_t)segment->size);
    pickle_set_number(pickle, "allocated_size", (uint64_t)allocated);
    pickle_set_number(pickle, "active_size", (uint64_t)active);
    pickle_set_number(pickle, "requested_size", (uint64_t)requested);
    pickle_set_number(pickle, "stream", segment->stream);
    pickle_set_string(pickle, "segment_type",
                      segment->flags & VRT_SEGMENT_SMALL ? "small" : "large");
    pickle_set_pair(pickle, "segment_pool_id", 0, segment->private_pool);
    pickle_set_bool(pickle, "is_expandable", segment->flags & VRT_SEGMENT_EXPANDABLE);
    set_frames(writer, segment->stack);
    close_item(writer);
}

static bool continues(const struct span *segment, const struct span *page)
{
    return page->flags & VRT_SEGMENT_EXPANDABLE && page->flags == segment->flags &&
           page->pool == segment->pool && page->stream == segment->stream &&
           page->private_pool == segment->private_pool &&
           page->address == segment->address + (uint64_t)segment->size;
}

static void write_device_segments(struct writer *writer, struct device *device, int64_t ordinal)
{
    struct moment_tracker *end = moment_tracker_create(device);

    moment_tracker_move(end, writer->final);

    block_list blocks = moment_tracker_blocks(end);
    span_list spans = moment_tracker_spans(end);
    block_list placed = {0};
    array_reserve(&placed, 1);
    array_for_each (entry, &blocks) {
        const struct block *block = *entry;

        if (block->span)
            array_push(&placed, block);
        else if (is_exported(writer, device->id, block))
            write_segment(writer, ordinal,
                          &(struct span){address_of(writer, block), block->size,
                                         .stream = block->stream, .stack = block->stack},
                          entry, 1);
    }
    for (size_t span = 0, block = 0; span < spans.count;) {
        struct span segment = spans.items[span++];
        size_t first = block;

        while (span < spans.count && continues(&segment, &spans.items[span]))
            segment.size += spans.items[span++].size;
        while (block < placed.count && placed.items[block]->pool == segment.pool &&
               placed.items[block]->address < segment.address + (uint64_t)segment.size)
            block++;
        write_segment(writer, ordinal, &segment, placed.items + first, block - first);
    }
    array_free(&placed);
    array_free(&blocks);
    array_free(&spans);
}

static void write_annotation(struct writer *writer, const struct pass *pass, struct map *names)
{
    const struct vrt_range *range = &pass->event->range;
    bool begins = pass->event->kind == VRT_RANGE_BEGIN;
    uint64_t name_entry = begins ? range->name + 1 : map_remove(names, range->id);

    if (!name_entry || (begins && map_put(names, range->id, name_entry)))
        return;
    pickle_open_dict(&writer->pickle);
    pickle_set_string(&writer->pickle, "stage", begins ? "START" : "END");
    pickle_set_string(&writer->pickle, "name", tables_string(&pass->trace->tables, name_entry - 1));
    pickle_set_number(&writer->pickle, "device", (uint64_t)known_or(writer->job->device, 0));
    pickle_set_number(&writer->pickle, "time_us", writer->start_time + pass->model->time);
    close_item(writer);
}

static void follow_annotations(void *state, struct pass *pass)
{
    struct writer *writer = state;
    const uint32_t kind = pass->event->kind;

    if (kind == VRT_RANGE_BEGIN || kind == VRT_RANGE_END)
        write_annotation(writer, pass, &writer->range_names);
    if (pass->is_restated)
        writer->history_start = pass->model->event_number;
    if (writer->is_after_gap)
        trace_warn(
            writer->trace,
            "A snapshot cannot have a gap, so its history starts after the trace's last one.");
    writer->is_after_gap = kind == VRT_GAP;
}

/* The same pass finds the final state, and where the history starts. */
static struct pass *write_annotations(struct writer *writer)
{
    pickle_write_string(&writer->pickle, "external_annotations");
    pickle_open_list(&writer->pickle);

    struct pass *pass =
        export_pass(writer->trace, (struct observer){writer, .after = follow_annotations});
    array_for_each (pool, &pass->model->pools) {
        if (*pool && (*pool)->flags & VRT_POOL_HIDES_SEGMENTS && (*pool)->counters.peak_reserved)
            trace_warn(writer->trace, "A pool hides its segments, so the snapshot leaves out the "
                                      "bytes that it had reserved and not allocated.");
    }
    map_free(&writer->range_names);
    writer->final = pass->model;
    return pass;
}

void export_snapshot(const struct export_job *job)
{
    struct trace *trace = job->traces[0];
    const char *settings = tables_property(&trace->tables, "allocator_settings");
    struct writer writer = {
        .job = job,
        .trace = trace,
        .sites = sites_create(&trace->tables, NULL, 0),
        .pickle = pickle_write_begin(job->out),
        .next_made_up = FIRST_MADE_UP_ADDRESS,
        .start_time = (uint64_t)larger(tables_number(&trace->tables, "start_time"), 1),
    };

    pickle_open_dict(&writer.pickle);

    struct pass *pass = write_annotations(&writer);
    write_histories(&writer);
    pickle_write_string(&writer.pickle, "segments");
    pickle_open_list(&writer.pickle);
    array_for_each (device, &pass->model->devices) {
        int64_t ordinal = export_ordinal(job, trace, *device);

        if (is_known(ordinal))
            write_device_segments(&writer, *device, ordinal);
    }
    pickle_write_string(&writer.pickle, "allocator_settings");
    pickle_open_dict(&writer.pickle);
    pickle_set_string(&writer.pickle, "PYTORCH_CUDA_ALLOC_CONF", settings ? settings : "");
    pickle_close_dict(&writer.pickle);
    pickle_close_dict(&writer.pickle);
    pickle_write_end(&writer.pickle);

    pass_destroy(pass);
    sites_free(&writer.sites);
    map_free(&writer.frames);
    map_free(&writer.stacks);
    map_free(&writer.made_up);
}
