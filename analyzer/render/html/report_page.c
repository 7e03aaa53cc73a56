/* Section 0 lists the devices, and each device that is shown in full has a section of its own. */
#include "analysis/explanation.h"
#include "render/explain.h"
#include "render/html/course.h"
#include "render/html/document.h"
#include "render/html/html.h"
#include "render/html/moment.h"
#include "render/json_parts.h"
#include "render/leaks.h"

enum {
    MOST_SHOWN_DEVICES = 32,
    /* Shared by those devices. */
    PACKED_BYTES = 8 * 1000 * 1000,
    TIMELINE_POINTS = 16384,
    LEAST_TIMELINE_POINTS = 1024,
    SAMPLED_MOMENTS = 24,
    /* For each device. */
    SAMPLED_BLOCKS = 200000,       /* In all its sampled moments, which bounds our own memory. */
    JSON_BYTES = 16 * 1000 * 1000, /* Which bounds the browser's time. */
    MOST_DETAIL = 6000,
    LEAST_DETAIL = 40,
};

struct listed_device {
    struct survey *survey;
    const struct device_summary *device;
    int64_t ooms;
    bool failed;
    size_t order;
};

typedef ARRAY(struct listed_device) device_list;

/* All that the page shows of one device. */
struct device_view {
    struct survey *survey;
    const struct device_summary *device;
    struct explanation explanation; /* Borrows this device's part of the process's. */
    struct leaks_view leaks;
    struct timeline timeline;
    struct breakdown breakdown;
};

/* The host's OOMs concern every device. */
static bool concerns(const struct oom *oom, const struct device_summary *device)
{
    return !oom->device || oom->device == device->id;
}

static int worst_first(const void *left, const void *right)
{
    const struct listed_device *first = left;
    const struct listed_device *second = right;

    if (first->failed != second->failed)
        return COMPARE(second->failed, first->failed);
    if (!first->ooms != !second->ooms)
        return COMPARE(second->ooms, first->ooms);
    if (first->device->peak_footprint != second->device->peak_footprint)
        return COMPARE(second->device->peak_footprint, first->device->peak_footprint);
    return COMPARE(first->order, second->order);
}

static device_list list_devices(struct survey *const *surveys, size_t count)
{
    device_list devices = {0};

    for (size_t i = 0; i < count; i++) {
        array_for_each (device, &surveys[i]->devices) {
            struct listed_device listed = {surveys[i], device, .order = devices.count};

            array_for_each (oom, &surveys[i]->log.ooms) {
                listed.ooms += concerns(oom, device) ? oom->count : 0;
                listed.failed |= concerns(oom, device) && oom->outcome != OUTCOME_CAUGHT;
            }
            array_push(&devices, listed);
        }
    }
    array_sort(&devices, worst_first);
    return devices;
}

static void write_index(struct section *section, struct survey *const *surveys, size_t count,
                        const device_list *devices, size_t shown)
{
    struct json *json = section_open(section);

    json_string(json, "kind", "report");
    json_processes_fields(json, surveys, count);
    json_begin_array(json, "devices");
    for (size_t i = 0; i < devices->count; i++) {
        const struct listed_device *listed = &devices->items[i];
        const struct device_summary *device = listed->device;
        size_t process = 0;

        while (surveys[process] != listed->survey)
            process++;
        json_begin_object(json, NULL);
        json_identity_fields(json, listed->survey, device->id);
        json_integer(json, "process", (int64_t)process);
        json_integer(json, "order", (int64_t)listed->order);
        json_figure(json, "section", i < shown ? (int64_t)i + 1 : UNKNOWN);
        json_string(json, "name", device->name);
        json_figure(json, "peak_allocated_bytes", device->counters.peak_allocated);
        json_figure(json, "peak_reserved_bytes", device->counters.peak_reserved);
        json_figure(json, "allocations", device->counters.allocations);
        json_bool(json, "peak_in_gap", device->peak_in_gap);
        json_integer(json, "ooms", listed->ooms);
        json_end_object(json);
    }
    json_end_array(json);
    section_close(section);
}

static void write_moments(struct moment_writer *writer, const struct device_view *view,
                          size_t sample_stride)
{
    const struct device_summary *device = view->device;
    bool has_history = !(view->survey->trace->lacks & TRACE_LACKS_HISTORY);

    /* The page finds an OOM's moment at the same index. */
    json_begin_array(writer->json, "moments");
    array_for_each (explained, &view->explanation.ooms)
        write_moment(writer, explained->oom->device ? "oom" : "host_oom", explained->oom->scene,
                     explained->oom);
    if (has_history)
        write_moment(writer, "allocated_peak", device->allocated_peak, NULL);
    if (has_history && device->end->has_pool)
        write_moment(writer, "reserved_peak", device->reserved_peak, NULL);
    write_moment(writer, has_history ? "end" : "snapshot", device->end, NULL);
    for (size_t i = sample_stride - 1; i < view->breakdown.scenes.count; i += sample_stride)
        write_moment(writer, "sample", view->breakdown.scenes.items[i], NULL);
    json_end_array(writer->json);
}

static void write_leaks(struct moment_writer *writer, const struct leaks_view *view)
{
    struct json *json = writer->json;
    struct leaks_view largest = *view;

    if (largest.leaks.list.count > writer->detail / LEAST_DETAIL)
        largest.leaks.list.count = writer->detail / LEAST_DETAIL;
    json_begin_object(json, "growth");
    json_leaks_fields(json, &largest, 1);
    json_integer(json, "count", (int64_t)view->leaks.list.count);
    json_begin_array(json, "stacks");
    array_for_each (leak, &largest.leaks.list)
        json_integer(json, NULL, names_stack(&writer->names, leak->stack));
    json_end_array(json);
    json_end_object(json);
}

static void write_device(struct section *section, const struct device_view *view, size_t detail,
                         size_t sample_stride)
{
    struct moment_writer writer = {
        section_open(section),           view->survey, view->leaks.steps,
        {.sites = &view->survey->sites}, detail,
    };

    json_explanations_fields(writer.json, &view->explanation, 1);
    write_course(writer.json, &view->timeline, &view->breakdown, writer.steps);
    write_moments(&writer, view, sample_stride);
    write_leaks(&writer, &view->leaks);
    names_finish(&writer.names, writer.json);
    section_close(section);
}

/* Sampled moments give way first, and then detail. Peaks, OOMs and ledgers never do. */
static void write_device_within(struct section *section, const struct device_view *view,
                                size_t bytes)
{
    for (size_t detail = MOST_DETAIL, sample_stride = 1;;) {
        write_device(section, view, detail, sample_stride);
        if ((section->length <= bytes && section->json_length <= JSON_BYTES) ||
            detail / 2 < LEAST_DETAIL)
            return;
        free(section->text);
        if (sample_stride <= view->breakdown.scenes.count)
            sample_stride *= 3;
        else
            detail /= 2;
    }
}

static struct explanation part_of(const struct explanation *whole,
                                  const struct device_summary *device)
{
    struct explanation part = {.survey = whole->survey};

    array_for_each (explained, &whole->ooms) {
        if (concerns(explained->oom, device))
            array_push(&part.ooms, *explained);
    }
    array_for_each (explained, &whole->devices) {
        if (explained->device == device)
            array_push(&part.devices, *explained);
    }
    return part;
}

static void show_device(struct section *section, const struct explanation *explanation,
                        const struct steps *steps, const struct device_summary *device,
                        int64_t shown)
{
    struct survey *survey = explanation->survey;
    int64_t blocks =
        larger((int64_t)device->allocated_peak->claims.count, (int64_t)device->end->claims.count);
    int64_t points = larger(TIMELINE_POINTS / shown, LEAST_TIMELINE_POINTS);
    int64_t samples = smaller(SAMPLED_MOMENTS / shown, SAMPLED_BLOCKS / (blocks + 1));
    struct device_view view = {
        .survey = survey,
        .device = device,
        .explanation = part_of(explanation, device),
        .leaks = {survey, steps, leaks_find(survey->trace, &survey->sites, steps, device->id)},
        .timeline = course_of(survey, device, (size_t)points),
    };

    view.breakdown = breakdown_of(survey, device, &view.timeline, (size_t)samples);
    write_device_within(section, &view, (size_t)(PACKED_BYTES / shown));
    breakdown_free(&view.breakdown);
    timeline_free(&view.timeline);
    leaks_free(&view.leaks.leaks);
    array_free(&view.explanation.ooms);
    array_free(&view.explanation.devices);
}

static void show_process(struct section *sections, struct survey *survey,
                         const struct listed_device *devices, size_t shown)
{
    size_t first = 0;

    while (first < shown && devices[first].survey != survey)
        first++;
    if (first == shown)
        return;

    struct explanation explanation = explanation_of(survey);
    struct steps steps = steps_find(survey->trace, &survey->sites);
    for (size_t i = first; i < shown; i++) {
        if (devices[i].survey == survey)
            show_device(&sections[i + 1], &explanation, &steps, devices[i].device, (int64_t)shown);
    }
    steps_free(&steps);
    explanation_free(&explanation);
}

void html_write_report(const char *path, struct survey *const *surveys, size_t count)
{
    device_list devices = list_devices(surveys, count);
    size_t shown = devices.count < MOST_SHOWN_DEVICES ? devices.count : MOST_SHOWN_DEVICES;
    struct section sections[MOST_SHOWN_DEVICES + 1] = {0};

    write_index(sections, surveys, count, &devices, shown);
    for (size_t i = 0; i < count; i++)
        show_process(sections, surveys[i], devices.items, shown);
    document_write(path, sections, shown + 1);
    array_free(&devices);
}
