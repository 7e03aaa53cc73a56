/* The stacks that hold each device's peak, a line each, for flame-graph tools. */
#include <inttypes.h>

#include "analysis/holders.h"
#include "analysis/results.h"
#include "export/export.h"
#include "frameworks/frame_rules.h"
#include "util/text.h"

struct line {
    char *frames;
    int64_t bytes;
};

static char *as_frame(const char *text)
{
    char *name = text_safe_copy(text);

    for (char *separator = name; (separator = strchr(separator, ';'));)
        *separator = ',';
    return name;
}

static char *with_caller(char *callees, const struct location *location)
{
    struct site_text text = location_text(location);
    /* Without a line, an address would only keep the calls from one function apart. */
    const char *function = location->line ? NULL : strstr(text.text, " in ");
    char *name = as_frame(function ? function + strlen(" in ") : text.text);
    char *frames = string_format("%s%s%s", name, callees ? ";" : "", callees ? callees : "");
    free(name);
    free(callees);
    return frames;
}

/* Leaves out the interpreter's and the tracer's frames, unless there are no others. */
static char *fold_stack(const struct tables *tables, uint32_t stack)
{
    const int deepest = 1000;
    char *frames = NULL;
    bool has_function = false;

    for (int keep_all = 0; keep_all <= 1 && !has_function; keep_all++) {
        struct stack_walk walk = stack_walk_begin(tables, stack);
        struct location location;

        free(frames);
        frames = NULL;
        for (int depth = 0; depth <= deepest && stack_walk_next(&walk, &location); depth++) {
            location.is_cut |= depth == deepest;
            if (keep_all || location.is_cut || frame_own_rank(&location, NULL, 0) != RANK_NEVER) {
                frames = with_caller(frames, &location);
                has_function |= !location.is_cut;
            }
        }
    }
    return frames ? frames : string_format("(no stack)");
}

/* The module comes last, as if the stack had called it. */
static char *fold_holder(struct sites *sites, const struct holder *holder)
{
    struct labels labels = holding_labels(sites, holder->example);
    char *frames = fold_stack(sites->tables, holder->stack);

    if (!labels.module_path)
        return frames;

    char *name = as_frame(module_text(sites, labels.model, labels.module_path).text);
    char *all = string_format("%s;[%s]", frames, name);
    free(name);
    free(frames);
    return all;
}

static int by_frames(const void *left, const void *right)
{
    return strcmp(((const struct line *)left)->frames, ((const struct line *)right)->frames);
}

/* Stacks that differ only in the frames that were left out share a line. */
static void write_device(const struct export_job *job, struct results *results,
                         const struct device_summary *device)
{
    holder_list holders =
        holders_of(device->peak, &results->sites, device->is_mixed ? TERM_LIVE : TERM_ALLOCATED,
                   BY_STACK_AND_MODULE);
    char *process = export_process_name(results->trace);
    ARRAY(struct line) lines = {0};
    int64_t bytes = 0;

    if (device->peak_in_gap)
        trace_warn(results->trace,
                   "A peak of %s lies in a gap, so the stacks are those of the "
                   "highest moment that it still has.",
                   results->trace->path);
    array_for_each (pool, &device->closed_pools)
        export_warn_of_closed_pool(results->trace, pool->name);
    array_for_each (holder, &holders)
        array_push(&lines, (struct line){fold_holder(&results->sites, holder), holder->bytes});
    array_sort(&lines, by_frames);
    array_for_each (line, &lines) {
        bytes += line->bytes;
        if (line == array_last(&lines) || by_frames(line, line + 1) != 0) {
            if (job->trace_count > 1)
                fprintf(job->out, "%s;", process);
            fprintf(job->out, "GPU %" PRId64 ";%s %" PRId64 "\n", device->ordinal, line->frames,
                    bytes);
            bytes = 0;
        }
        free(line->frames);
    }
    array_free(&lines);
    array_free(&holders);
    free(process);
}

void export_folded(const struct export_job *job)
{
    struct results_options options = {job->device, job->own_patterns,
                                      .own_pattern_count = job->own_pattern_count};

    for (size_t i = 0; i < job->trace_count; i++) {
        struct results *results = results_of(job->traces[i], &options);

        array_for_each (device, &results->devices)
            write_device(job, results, device);
        results_destroy(results);
    }
}
