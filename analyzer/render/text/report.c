#include "render/report.h"
#include "frameworks/frameworks.h"
#include "render/exit_check.h"

void print_peaks(const struct text_view *view, const struct results *results,
                 const struct device_summary *device)
{
    const struct counters *counters = &device->counters;
    char name[160] = "";

    if (device->name)
        snprintf(name, sizeof name, " (%s%.120s)", results->caveats.simulated ? "simulated " : "",
                 device->name);
    if (!is_known(counters->allocations))
        terminal_line(
            &view->terminal, STYLE_BOLD,
            "%s%s: %s allocated and %s reserved. There is no history, so no peak is known.",
            device_label(view, results, device->id).text, name, SIZE_TEXT(device->final_allocated),
            SIZE_TEXT(device->final_reserved));
    else if (device->is_mixed)
        terminal_line(&view->terminal, STYLE_BOLD, "%s%s: peak %s held, in pools and directly",
                      device_label(view, results, device->id).text, name,
                      SIZE_TEXT(device->peak_footprint));
    else
        terminal_line(&view->terminal, STYLE_BOLD,
                      "%s%s: peak %s allocated and %s reserved, in %s allocation%s",
                      device_label(view, results, device->id).text, name,
                      SIZE_TEXT(counters->peak_allocated), SIZE_TEXT(counters->peak_reserved),
                      COUNT_TEXT(counters->allocations), plural(counters->allocations));
    if (device->is_mixed)
        terminal_line(&view->terminal, STYLE_PLAIN,
                      "Direct allocations peaked at %s, and pools at %s allocated and %s reserved.",
                      SIZE_TEXT(device->peak_direct), SIZE_TEXT(counters->peak_allocated),
                      SIZE_TEXT(counters->peak_reserved));
    else if (device->end->has_pool && device->peak_footprint > counters->peak_reserved &&
             is_known(counters->peak_reserved) &&
             strcmp(SIZE_TEXT(device->peak_footprint), SIZE_TEXT(counters->peak_reserved)) != 0)
        terminal_line(&view->terminal, STYLE_PLAIN, "With direct allocations the peak was %s.",
                      SIZE_TEXT(device->peak_footprint));
    if (device->peak_managed > 0)
        terminal_line(&view->terminal, STYLE_PLAIN, "Managed memory peaked at %s.",
                      SIZE_TEXT(device->peak_managed));
}

static void print_moment(const struct text_view *view, struct results *results,
                         const struct device_summary *device, const struct moment *moment,
                         const char *title, bool is_peak)
{
    const struct ledger *ledger = &moment->ledger;
    bool is_placed = moment->at.stack && is_peak;

    terminal_blank_line(&view->terminal);
    terminal_line(&view->terminal, STYLE_BOLD, "%s%s%s%s", title,
                  time_phrase(results, moment->at.time).text, is_placed ? ", at " : "",
                  is_placed ? site_with_source(&results->sites, moment->at.stack).text : "");
    print_ledger(&view->terminal, ledger, moment, &results->sites);
    if (moment == device->peak)
        print_serving(&view->terminal, moment, &results->sites);
    print_live_holders(view, moment, &results->sites);
    if (ledger->stranded >= (ledger->reserved + known_or(ledger->direct, 0)) / 100 &&
        !pool_preallocates(&device->setup))
        print_holders(view, moment, &results->sites, TERM_STRANDED);
    print_holders(view, moment, &results->sites, TERM_PENDING);
    print_holders(view, moment, &results->sites, TERM_MANAGED);
}

static void print_moments(const struct text_view *view, struct results *results,
                          const struct device_summary *device)
{
    const struct moment *pooled = device->allocated_peak;
    bool is_one_moment = pooled->at.event_number == device->reserved_peak->at.event_number;
    struct text_view brief = *view;

    if (!results->has_history) {
        print_moment(view, results, device, device->end, "The one state that it has", false);
        return;
    }
    print_moment(view, results, device, device->peak,
                 is_one_moment || device->is_mixed ? "Peak" : "Allocated peak", true);
    brief.rows = view->rows - view->rows / 2;
    if (!device->is_mixed && !is_one_moment)
        print_moment(&brief, results, device, device->reserved_peak, "Reserved peak", true);
    if (pooled->ledger.allocated - device->peak->ledger.allocated > device->peak_footprint / 50)
        print_moment(&brief, results, device, pooled, "Allocated peak of the pools", true);
    /* A process that is still running may want to know who holds its memory now. */
    if (!results->caveats.ended && moment_main_bytes(device->end) > 0 &&
        moment_main_bytes(device->end) != moment_main_bytes(device->peak))
        print_moment(&brief, results, device, device->end, "Last state", false);
}

static void print_remarks(const struct terminal *terminal, const struct device_summary *device)
{
    const struct ledger *end = &device->end->ledger;

    terminal_blank_line(terminal);
    if (device->is_mixed && end->direct > 0)
        terminal_line(
            terminal, STYLE_PLAIN,
            "At the end %s was held directly, and pools had %s allocated and %s reserved.",
            SIZE_TEXT(end->direct), SIZE_TEXT(device->final_allocated),
            SIZE_TEXT(device->final_reserved));
    else if (device->end->has_pool && is_known(end->releasable) &&
             framework_of(&device->setup)->empty_cache.action)
        terminal_line(
            terminal, STYLE_PLAIN,
            "At the end %s was allocated and %s reserved; emptying the cache would return %s.",
            SIZE_TEXT(end->allocated), SIZE_TEXT(end->reserved), SIZE_TEXT(end->releasable));
    else
        terminal_line(terminal, STYLE_PLAIN, "At the end %s was allocated and %s reserved.",
                      SIZE_TEXT(device->final_allocated), SIZE_TEXT(device->final_reserved));
    if (device->retries)
        terminal_line(terminal, STYLE_PLAIN,
                      "The pool hit the card's limit %s time%s, and went on %s.",
                      COUNT_TEXT(device->retries), plural(device->retries),
                      framework_of(&device->setup)->empty_cache.action ? "after freeing its cache"
                                                                       : "with less");
    if (device->peak_in_gap)
        terminal_line(terminal, STYLE_WARNING,
                      "A peak fell into a gap of the trace, so the highest moments that were kept "
                      "stand in for it.");
}

static void print_device(const struct text_view *view, struct results *results,
                         const struct device_summary *device, const struct advice *advice)
{
    print_peaks(view, results, device);
    if (!device->peak_footprint && device->peak_managed <= 0) {
        terminal_line(&view->terminal, STYLE_PLAIN, "The process allocated nothing there.");
        return;
    }
    print_moments(view, results, device);
    print_remarks(&view->terminal, device);
    print_findings(&view->terminal, advice, "Worth knowing");
    print_fixes(&view->terminal, advice);
}

void print_report(const struct text_view *view, struct results *results,
                  const struct advice *advice)
{
    int64_t ooms = results->log.ungrouped;

    array_for_each (device, &results->devices) {
        if (device != results->devices.items)
            terminal_blank_line(&view->terminal);
        print_device(view, results, device, advice++);
    }
    if (!results->devices.count)
        terminal_line(&view->terminal, STYLE_BOLD, "%s shows no use of a GPU.", results->path);
    if (results->peak_pinned > 0)
        terminal_line(&view->terminal, STYLE_PLAIN, "Pinned host memory peaked at %s.",
                      SIZE_TEXT(results->peak_pinned));
    print_exit_hint_of(&view->terminal, results, results->path);
    array_for_each (oom, &results->log.ooms)
        ooms += oom->count;
    if (ooms) {
        terminal_blank_line(&view->terminal);
        terminal_line(&view->terminal, STYLE_BAD,
                      "The process ran out of memory %s time%s: `vramtrace explain` says why.",
                      COUNT_TEXT(ooms), plural(ooms));
    }
    print_caveats(&view->terminal, results);
}
