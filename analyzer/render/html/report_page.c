/* Section 0 lists the devices, and each device that is shown in full has a section of its own. */
#include "advice/explanation.h"
#include "render/explain.h"
#include "render/html/document.h"
#include "render/html/html.h"
#include "render/html/moment.h"
#include "render/html/timeline.h"
#include "render/job.h"
#include "render/json/parts.h"
#include "render/leaks.h"

enum {
    MOST_SHOWN_DEVICES = 32,
    /* Shared by those devices. */
    PACKED_BYTES = 8 * 1000 * 1000,
    TIMELINE_POINTS = 16384,
    LEAST_TIMELINE_POINTS = 1024,
    SAMPLED_MOMENTS = 24,
    /* For each device. */
    JSON_BYTES = 16 * 1000 * 1000, /* Which bounds the browser's time. */
    MOST_DETAIL = MOST_OUTLINE_DETAIL,
    LEAST_DETAIL = 40,
};

struct listed_device {
    int64_t pid, rank, ordinal;
    char *name; /* Or NULL. */
    struct counters counters;
    int64_t footprint, ooms;
    bool failed, peak_in_gap, is_mixed;
    size_t process, order;

    /* These last only while it is among those that are shown in full. */
    struct results *results;
    const struct device_summary *device;
};

struct report_page {
    ARRAY(struct listed_device) devices; /* The worst first. */
    struct json_aside processes;
    size_t process_count;
    struct section sections[MOST_SHOWN_DEVICES + 1];
};

/* All that the page shows of one device. */
struct device_view {
    struct results *results;
    const struct device_summary *device;
    struct explanation explanation; /* Borrows this device's part of the process's. */
    struct leaks_view leaks;        /* Borrowed, as are the next two. */
    struct timeline timeline;
    struct breakdown breakdown;
};

/* The host's OOMs concern every device. */
static bool concerns(const struct oom *oom, const struct device_summary *device)
{
    return !oom->device || oom->device == device->id;
}

static bool is_worse(const struct listed_device *device, const struct listed_device *other)
{
    if (device->failed != other->failed)
        return device->failed;
    if (!device->ooms != !other->ooms)
        return device->ooms > 0;
    return device->footprint > other->footprint;
}

struct report_page *report_page_create(void)
{
    struct report_page *page = memory_zeroed(1, sizeof *page);

    json_aside_begin(&page->processes);
    page->processes.items.is_compact = true;
    return page;
}

static void list_device(struct report_page *page, struct results *results,
                        const struct device_summary *device)
{
    size_t place = page->devices.count;
    struct listed_device listed = {
        .pid = results->pid,
        .rank = results->rank,
        .ordinal = device->ordinal,
        .name = device->name ? string_format("%s", device->name) : NULL,
        .counters = device->counters,
        .footprint = device->peak_footprint,
        .is_mixed = device->is_mixed,
        .peak_in_gap = device->peak_in_gap,
        .process = page->process_count,
        .order = page->devices.count,
        .results = results,
        .device = device,
    };

    array_for_each (oom, &results->log.ooms) {
        listed.ooms += concerns(oom, device) ? oom->count : 0;
        listed.failed |= concerns(oom, device) && oom->outcome != OUTCOME_CAUGHT;
    }
    while (place > 0 && is_worse(&listed, &page->devices.items[place - 1]))
        place--;
    array_insert(&page->devices, place, listed);
}

void report_page_add(struct report_page *page, struct results *results)
{
    array_for_each (device, &results->devices)
        list_device(page, results, device);
    json_process(&page->processes.items, results);
    page->process_count++;
}

static size_t shown_count(const struct report_page *page)
{
    return page->devices.count < MOST_SHOWN_DEVICES ? page->devices.count : MOST_SHOWN_DEVICES;
}

bool report_page_needs(const struct report_page *page, const struct results *results)
{
    for (size_t place = 0; place < shown_count(page); place++) {
        if (page->devices.items[place].results == results)
            return true;
    }
    return false;
}

static void write_sentence(struct json *json, const char *key, char *sentence)
{
    json_string(json, key, sentence);
    free(sentence);
}

static void write_job(struct json *json, const struct job *job)
{
    bool has_outliers;

    json_begin_object(json, "job");
    write_sentence(json, "first_failure",
                   job->processes.count > 1 ? first_failure_sentence(job) : NULL);
    write_sentence(json, "spread", spread_sentence(job, &has_outliers));
    json_bool(json, "has_outliers", has_outliers);
    write_sentence(json, "missing_ranks", missing_ranks_sentence(job));
    json_strings(json, "unreadable", job->unreadable.items, job->unreadable.count);
    json_job_findings(json, job);
    json_end_object(json);
}

static void write_index(struct section *section, struct report_page *page, const struct job *job)
{
    struct json *json = section_open(section);

    json_string(json, "kind", "report");
    json_aside_end(&page->processes, json, "processes");
    write_job(json, job);
    json_begin_array(json, "devices");
    for (size_t i = 0; i < page->devices.count; i++) {
        const struct listed_device *listed = &page->devices.items[i];

        json_begin_object(json, NULL);
        json_figure(json, "pid", listed->pid);
        json_figure(json, "rank", listed->rank);
        json_figure(json, "device", listed->ordinal);
        json_integer(json, "process", (int64_t)listed->process);
        json_integer(json, "order", (int64_t)listed->order);
        json_figure(json, "section", i < shown_count(page) ? (int64_t)i + 1 : UNKNOWN);
        json_string(json, "name", listed->name);
        json_figure(json, "peak_allocated_bytes", listed->counters.peak_allocated);
        json_figure(json, "peak_reserved_bytes", listed->counters.peak_reserved);
        json_footprint_fields(json, listed->footprint, listed->is_mixed);
        json_bool(json, "peak_in_gap", listed->peak_in_gap);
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
    bool has_history = view->results->has_history;

    /* The page finds an OOM's moment at the same index. */
    json_begin_array(writer->json, "moments");
    array_for_each (explained, &view->explanation.ooms)
        write_moment(writer, explained->oom->device ? "oom" : "host_oom", explained->oom->moment,
                     explained->oom);
    if (device->peak != device->allocated_peak)
        write_moment(writer, "fullest", device->peak, NULL);
    if (has_history)
        write_moment(writer, "allocated_peak", device->allocated_peak, NULL);
    if (has_history && device->end->has_pool)
        write_moment(writer, "reserved_peak", device->reserved_peak, NULL);
    write_moment(writer, has_history ? "end" : "snapshot", device->end, NULL);
    for (size_t i = sample_stride - 1; i < view->breakdown.moments.count; i += sample_stride)
        write_moment(writer, "sample", view->breakdown.moments.items[i], NULL);
    json_end_array(writer->json);
}

static void write_leaks(struct moment_writer *writer, const struct leaks_view *view)
{
    struct json *json = writer->json;
    const size_t count = view->leaks.list.count;

    json_begin_object(json, "growth");
    json_growth_fields(json, view);
    json_integer(json, "count", (int64_t)count);
    json_begin_array(json, "leaks");
    for (size_t i = 0; i < count && i < writer->detail / LEAST_DETAIL; i++) {
        const struct leak *leak = &view->leaks.list.items[i];

        json_begin_object(json, NULL);
        json_leak_fields(json, &view->results->sites, leak);
        json_integer(json, "stack", names_stack(&writer->names, leak->stack));
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

static void write_explanation(struct json *json, const struct explanation *explanation)
{
    json_begin_array(json, "ooms");
    json_explained_ooms(json, explanation, false);
    json_end_array(json);
    json_integer(json, "unlisted_ooms", explanation->results->log.ungrouped);
    json_begin_array(json, "headroom");
    json_headrooms(json, explanation);
    json_end_array(json);
}

/* Leaves the section open. */
static void write_device(struct section *section, const struct device_view *view, size_t detail,
                         size_t sample_stride)
{
    struct moment_writer writer = {
        section_open(section),
        view->results,
        view->leaks.steps,
        {.sites = &view->results->sites},
        detail,
    };

    write_explanation(writer.json, &view->explanation);
    write_timeline(writer.json, &view->timeline, &view->breakdown, writer.steps);
    write_moments(&writer, view, sample_stride);
    write_leaks(&writer, &view->leaks);
    names_finish(&writer.names, writer.json);
}

/* Sampled moments give way first, and then detail. Peaks, OOMs and ledgers never do. */
static void write_device_within(struct section *section, const struct device_view *view,
                                size_t bytes)
{
    for (size_t detail = MOST_DETAIL, sample_stride = 1;;) {
        write_device(section, view, detail, sample_stride);
        if (detail / 2 < LEAST_DETAIL) {
            section_close(section);
            return;
        }
        if (section_close_within(section, JSON_BYTES, bytes))
            return;
        if (sample_stride <= view->breakdown.moments.count)
            sample_stride *= 3;
        else
            detail /= 2;
    }
}

static struct explanation part_of(const struct explanation *whole,
                                  const struct device_summary *device)
{
    struct explanation part = {.results = whole->results};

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

struct questions report_page_questions(const struct report_page *page)
{
    const int64_t shown = larger((int64_t)shown_count(page), 1);
    struct questions questions = explanation_questions();

    questions.window = WHOLE_TRACE;
    questions.points = (size_t)larger(TIMELINE_POINTS / shown, LEAST_TIMELINE_POINTS);
    questions.is_overview = questions.has_breakdown = true;
    questions.moments = (size_t)(SAMPLED_MOMENTS / shown);
    return questions;
}

void report_page_show(struct report_page *page, const struct details *details,
                      const struct explanation *explanation)
{
    struct results *results = details->results;

    for (size_t place = 0; place < shown_count(page); place++) {
        const struct listed_device *listed = &page->devices.items[place];

        if (listed->results != results)
            continue;

        const struct device_details *device = details_of_device(details, listed->device->id);
        struct device_view view = {results,
                                   listed->device,
                                   part_of(explanation, listed->device),
                                   {results, &results->steps, device->leaks},
                                   device->timeline,
                                   device->breakdown};
        write_device_within(&page->sections[place + 1], &view, PACKED_BYTES / shown_count(page));
        array_free(&view.explanation.ooms);
        array_free(&view.explanation.devices);
    }
}

void html_write_report(const char *path, struct report_page *page, const struct job *job)
{
    write_index(page->sections, page, job);
    document_write(path, page->sections, shown_count(page) + 1);
    array_for_each (listed, &page->devices)
        free(listed->name);
    array_free(&page->devices);
    free(page);
}
