#include "analysis/advice/frameworks.h"
#include "render/report.h"

void print_peaks(const struct text_view *view, const struct survey *survey,
                 const struct device_summary *device)
{
    const struct counters *counters = &device->counters;
    char name[160] = "";

    if (device->name)
        snprintf(name, sizeof name, " (%s%.120s)", survey->caveats.simulated ? "simulated " : "",
                 device->name);
    if (!is_known(counters->allocations))
        terminal_line(
            &view->terminal, STYLE_BOLD,
            "%s%s: %s allocated and %s reserved. There is no history, so no peak is known.",
            device_label(view, survey, device->id).text, name, SIZE_TEXT(device->final_allocated),
            SIZE_TEXT(device->final_reserved));
    else
        terminal_line(&view->terminal, STYLE_BOLD,
                      "%s%s: peak %s allocated and %s reserved, in %s allocation%s",
                      device_label(view, survey, device->id).text, name,
                      SIZE_TEXT(counters->peak_allocated), SIZE_TEXT(counters->peak_reserved),
                      COUNT_TEXT(counters->allocations), plural(counters->allocations));
    if (device->end->has_pool && device->peak_footprint > counters->peak_reserved &&
        is_known(counters->peak_reserved) &&
        strcmp(SIZE_TEXT(device->peak_footprint), SIZE_TEXT(counters->peak_reserved)) != 0)
        terminal_line(&view->terminal, STYLE_PLAIN, "With direct allocations the peak was %s.",
                      SIZE_TEXT(device->peak_footprint));
    if (device->peak_managed > 0)
        terminal_line(&view->terminal, STYLE_PLAIN, "Managed memory peaked at %s.",
                      SIZE_TEXT(device->peak_managed));
}

static void print_scene(const struct text_view *view, struct survey *survey,
                        const struct device_summary *device, const struct scene *scene,
                        const char *title, bool is_peak)
{
    const struct ledger *ledger = &scene->moment.ledger;
    bool is_placed = scene->moment.at.stack && is_peak;

    terminal_blank_line(&view->terminal);
    terminal_line(&view->terminal, STYLE_BOLD, "%s%s%s%s", title,
                  time_phrase(survey, scene->moment.at.time).text, is_placed ? ", at " : "",
                  is_placed ? site_with_source(&survey->sites, scene->moment.at.stack).text : "");
    print_ledger(&view->terminal, ledger, scene, &survey->sites);
    print_holders(view, scene, &survey->sites, TERM_ALLOCATED);
    if (ledger->stranded >= ledger->reserved / 100 && !pool_preallocates(&device->setup))
        print_holders(view, scene, &survey->sites, TERM_STRANDED);
    print_holders(view, scene, &survey->sites, TERM_PENDING);
    if (scene->has_pool && ledger->direct >= ledger->reserved / 20)
        print_holders(view, scene, &survey->sites, TERM_DIRECT);
    print_holders(view, scene, &survey->sites, TERM_MANAGED);
}

static void print_scenes(const struct text_view *view, struct survey *survey,
                         const struct device_summary *device)
{
    uint64_t allocated_at = device->allocated_peak->moment.at.event_number;
    bool is_one_moment = allocated_at == device->reserved_peak->moment.at.event_number;
    struct text_view brief = *view;

    if (survey->trace->lacks & TRACE_LACKS_HISTORY) {
        print_scene(view, survey, device, device->end, "The one state that it has", false);
        return;
    }
    print_scene(view, survey, device, device->allocated_peak,
                is_one_moment ? "Peak" : "Allocated peak", true);
    brief.rows = view->rows - view->rows / 2;
    if (!is_one_moment)
        print_scene(&brief, survey, device, device->reserved_peak, "Reserved peak", true);
    /* A process that is still running may want to know who holds its memory now. */
    if (!survey->caveats.ended && device->final_allocated > 0 &&
        device->final_allocated != scene_allocated(device->allocated_peak))
        print_scene(&brief, survey, device, device->end, "Last state", false);
}

static void print_remarks(const struct terminal *terminal, const struct device_summary *device)
{
    const struct ledger *end = &device->end->moment.ledger;

    terminal_blank_line(terminal);
    if (device->end->has_pool && is_known(end->releasable) &&
        framework_of(&device->setup)->empty_cache)
        terminal_line(
            terminal, STYLE_PLAIN,
            "At the end %s was allocated and %s reserved; emptying the cache would return %s.",
            SIZE_TEXT(end->allocated), SIZE_TEXT(end->reserved), SIZE_TEXT(end->releasable));
    else
        terminal_line(terminal, STYLE_PLAIN, "At the end %s was allocated and %s reserved.",
                      SIZE_TEXT(device->final_allocated), SIZE_TEXT(device->final_reserved));
    if (device->retries)
        terminal_line(
            terminal, STYLE_PLAIN, "The pool hit the card's limit %s time%s, and went on %s.",
            COUNT_TEXT(device->retries), plural(device->retries),
            framework_of(&device->setup)->empty_cache ? "after freeing its cache" : "with less");
    if (device->peak_in_gap)
        terminal_line(terminal, STYLE_WARNING,
                      "A peak fell into a gap of the trace, so the highest moments that were kept "
                      "stand in for it.");
}

static void print_device(const struct text_view *view, struct survey *survey,
                         const struct device_summary *device)
{
    print_peaks(view, survey, device);
    if (!device->peak_footprint && device->peak_managed <= 0) {
        terminal_line(&view->terminal, STYLE_PLAIN, "The process allocated nothing there.");
        return;
    }

    struct advice advice = advice_for_device(survey, device);
    print_scenes(view, survey, device);
    print_remarks(&view->terminal, device);
    print_findings(&view->terminal, &advice, "Worth knowing");
    print_fixes(&view->terminal, &advice);
    advice_free(&advice);
}

void print_report(const struct text_view *view, struct survey *survey)
{
    int64_t ooms = survey->log.ungrouped;

    array_for_each (device, &survey->devices) {
        if (device != survey->devices.items)
            terminal_blank_line(&view->terminal);
        print_device(view, survey, device);
    }
    if (!survey->devices.count)
        terminal_line(&view->terminal, STYLE_BOLD, "%s shows no use of a GPU.",
                      survey->trace->path);
    if (survey->peak_pinned > 0)
        terminal_line(&view->terminal, STYLE_PLAIN, "Pinned host memory peaked at %s.",
                      SIZE_TEXT(survey->peak_pinned));
    array_for_each (oom, &survey->log.ooms)
        ooms += oom->count;
    if (ooms) {
        terminal_blank_line(&view->terminal);
        terminal_line(&view->terminal, STYLE_BAD,
                      "The process ran out of memory %s time%s: `vramtrace explain` says why.",
                      COUNT_TEXT(ooms), plural(ooms));
    }
    print_caveats(&view->terminal, &survey->caveats);
}
