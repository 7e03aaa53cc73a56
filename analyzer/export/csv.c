/* A row for each change in a device's memory, with the totals after it. */
#include <inttypes.h>

#include "export/export.h"
#include "util/text.h"

struct row {
    const char *event;
    int64_t address, bytes, requested;
};

static bool starts_formula(const char *text)
{
    text += strspn(text, " \"");
    return *text && strchr("=+-@", *text);
}

/* A spreadsheet runs a cell that starts like a formula, and an apostrophe makes it text. Where the
 * list separator is a semicolon, a cell also starts after each of those. */
static void write_text(FILE *out, const char *raw)
{
    char *text = text_safe_copy(raw);

    putc('"', out);
    for (const char *next = text; *next; next++) {
        if ((next == text || next[-1] == ';') && starts_formula(next))
            putc('\'', out);
        if (*next == '"')
            putc('"', out);
        putc(*next, out);
    }
    putc('"', out);
    free(text);
}

static void write_figure(FILE *out, int64_t figure)
{
    if (is_known(figure))
        fprintf(out, "%" PRId64, figure);
    putc(',', out);
}

static struct row block_row(const char *event, const struct block *block)
{
    return (struct row){event, (int64_t)block->address, block->size, block->requested};
}

/* Its event is NULL where the latest event gets no row. */
static struct row row_of(const struct pass *pass)
{
    const struct vrt_record *event = pass->event;
    const struct block *allocated = pass->model->allocated;
    const struct block *freed = pass->model->freed;
    bool restated = pass->is_restated;

    if (allocated && allocated->pool)
        return block_row(restated ? "live" : "alloc", allocated);
    if (allocated)
        return block_row(restated ? "direct_live" : "direct_alloc", allocated);
    if (freed)
        return block_row(freed->pool ? "free" : "direct_free", freed);
    if (event_is_oom(event))
        return (struct row){"oom", UNKNOWN, UNKNOWN, (int64_t)export_oom_request(event)};
    if (event->kind == VRT_BLOCK_FREE_COMPLETED)
        return (struct row){"free_completed", (int64_t)event->block_free.address, UNKNOWN, UNKNOWN};
    if (event->kind != VRT_SEGMENT_ADD && event->kind != VRT_SEGMENT_REMOVE)
        return (struct row){0};

    const char *added = restated ? "segment_live" : "segment_alloc";
    return (struct row){event->kind == VRT_SEGMENT_ADD ? added : "segment_free",
                        (int64_t)event->segment.address, (int64_t)event->segment.size, UNKNOWN};
}

static void write_site(FILE *out, struct site site)
{
    if (!site.known) {
        fputs(",,", out);
        return;
    }
    write_text(out, *site.location.file ? site.location.file : site.location.module);
    putc(',', out);
    write_figure(out, site.location.line ? (int64_t)site.location.line : UNKNOWN);
    write_text(out, site.location.function);
}

static void write_labels(FILE *out, struct labels labels)
{
    const char *dtype = labels.dtype;

    labels.dtype = NULL;

    const struct site_text shape = labels_tensor(&labels);
    const char *const texts[] = {labels.module_path,
                                 labels.module_class,
                                 labels.parameter.text,
                                 labels.operation.text,
                                 dtype,
                                 shape.text};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        putc(',', out);
        if (texts[i] && *texts[i])
            write_text(out, texts[i]);
    }
}

struct writer {
    const struct export_job *job;
    struct sites sites;
    int64_t rank, pid;
};

static void write_row(void *state, struct pass *pass)
{
    struct writer *writer = state;
    const int64_t ordinal = export_ordinal(writer->job, pass->trace, pass->device);
    const struct row row = row_of(pass);
    const struct origin origin = export_origin(pass);
    FILE *out = writer->job->out;

    if (!is_known(ordinal) || !row.event)
        return;
    write_figure(out, writer->rank);
    write_figure(out, writer->pid);
    write_figure(out, ordinal);
    if (!(pass->trace->lacks & TRACE_LACKS_TIMES))
        fprintf(out, "%" PRIu64 ".%06" PRIu64, pass->model->time / 1000000,
                pass->model->time % 1000000);
    fprintf(out, ",%s,", row.event);
    /* In hexadecimal, since a spreadsheet would round so long a number. */
    if (is_known(row.address))
        fprintf(out, "0x%" PRIx64, row.address);
    putc(',', out);
    write_figure(out, row.bytes);
    write_figure(out, row.requested);
    write_figure(out, device_allocated(pass->device));
    write_figure(out, device_reserved(pass->device));
    write_figure(out, pass->device->sums.hides_direct ? UNKNOWN : pass->device->sums.direct);
    write_site(out, site_of(&writer->sites, (uint32_t)pass->model->stack));
    write_labels(out, labels_of(&writer->sites, &origin));
    fputs("\r\n", out);
    pass->satisfied += ferror(out) != 0;
}

static void write_trace(const struct export_job *job, struct trace *trace)
{
    struct writer writer = {
        job, sites_create(&trace->tables, job->own_patterns, job->own_pattern_count),
        tables_number(&trace->tables, "rank"), tables_number(&trace->tables, "pid")};

    pass_destroy(export_pass(trace, (struct observer){&writer, .after = write_row}));
    sites_free(&writer.sites);
}

void export_csv(const struct export_job *job)
{
    fputs(EXPORT_CSV_HEADER ",module_path,module_class,parameter,operator,dtype,shape\r\n",
          job->out);
    for (size_t i = 0; i < job->trace_count; i++)
        write_trace(job, job->traces[i]);
}
