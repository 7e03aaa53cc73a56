#include <math.h>

#include "render/timeline.h"
#include "util/text.h"

enum { LABEL_WIDTH = 12, MARGIN = LABEL_WIDTH + 2, HEIGHT = 12, STRIP_HEIGHT = 2 };

static const char *const eighths[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};

typedef int64_t series(const struct point *point);

static int64_t reserved_of(const struct point *point)
{
    return point->reserved;
}

static int64_t allocated_of(const struct point *point)
{
    return point->allocated;
}

static int64_t live_of(const struct point *point)
{
    return point->live;
}

static int64_t footprint_of(const struct point *point)
{
    return point->footprint;
}

static int64_t stranded_of(const struct point *point)
{
    return point->stranded;
}

static int64_t largest_free_of(const struct point *point)
{
    return point->largest_free_block;
}

static int64_t highest(const struct timeline *timeline, series *value)
{
    int64_t most = UNKNOWN;

    array_for_each (point, &timeline->points)
        most = larger(most, value(point));
    return most;
}

/* How many eighths of the row, counted from 0 at the bottom, the value fills. Rounds up, so that
 * nothing is drawn lower than it was. */
static int64_t filled(int64_t value, int64_t top, int height, int row)
{
    int64_t all = value > 0 ? (int64_t)ceil(8.0 * height * (double)value / (double)top) : 0;

    return smaller(larger(all - 8 * (int64_t)row, 0), 8);
}

static void print_panel(const struct terminal *terminal, const struct timeline *timeline,
                        series *front, series *back, int height)
{
    int64_t top = highest(timeline, back);

    for (int row = height - 1; row >= 0; row--) {
        bool has_label = (height - 1 - row) % 4 == 0;

        print_text(terminal->out, "%*s %s", LABEL_WIDTH,
                   has_label ? SIZE_TEXT(top * (row + 1) / height) : "", has_label ? "┤" : "│");
        terminal_style(terminal, STYLE_BAR);
        array_for_each (point, &timeline->points) {
            int64_t solid = filled(front(point), top, height, row);

            fputs(solid == 0 && filled(back(point), top, height, row) ? "░" : eighths[solid],
                  terminal->out);
        }
        terminal_style(terminal, STYLE_PLAIN);
        terminal_blank_line(terminal);
    }
}

static void print_main_panel(const struct terminal *terminal, const struct timeline *timeline,
                             int height)
{
    print_panel(terminal, timeline, timeline->is_mixed ? live_of : allocated_of,
                timeline->is_mixed ? footprint_of : reserved_of, height);
}

static void print_strip(const struct terminal *terminal, const struct timeline *timeline,
                        const char *title, series *value)
{
    int64_t top = highest(timeline, value);

    if (top > 0) {
        print_line(terminal->out, "%*s%s", MARGIN, "", title);
        print_panel(terminal, timeline, value, value, STRIP_HEIGHT);
    } else {
        print_line(terminal->out, "%*s%s: %s", MARGIN, "", title,
                   is_known(top) ? "none" : "unknown");
    }
}

static void print_axis(const struct terminal *terminal, const struct timeline *timeline)
{
    struct short_text (*format)(int64_t) = timeline->by_event ? format_count : format_duration;
    struct short_text start = format((int64_t)timeline->start);
    bool has_oom = false;
    bool has_gap = false;

    fprintf(terminal->out, "%*s └", LABEL_WIDTH, "");
    array_for_each (point, &timeline->points) {
        fputs(point->ooms ? "X" : point->has_gap ? "?" : "─", terminal->out);
        has_oom |= point->ooms > 0;
        has_gap |= point->has_gap;
    }
    terminal_blank_line(terminal);
    print_line(terminal->out, "%*s%s %*s", MARGIN, "", start.text,
               (int)larger((int64_t)timeline->points.count - (int64_t)strlen(start.text) - 1, 0),
               format((int64_t)timeline->end).text);
    if (has_oom || has_gap || timeline->by_event)
        print_line(terminal->out, "%*s%s%s%s", MARGIN - 2, "", has_oom ? "  X out of memory" : "",
                   has_gap ? "  ? gap" : "", timeline->by_event ? "  events, not time" : "");
}

size_t chart_columns(const struct terminal *terminal)
{
    return (size_t)(terminal->width - MARGIN);
}

void print_chart(const struct terminal *terminal, const struct timeline *timeline)
{
    if (timeline->is_mixed)
        terminal_line(terminal, STYLE_PLAIN, "█ allocated or direct, up to %s   ░ held, up to %s",
                      SIZE_TEXT(highest(timeline, live_of)),
                      SIZE_TEXT(highest(timeline, footprint_of)));
    else if (!is_known(highest(timeline, reserved_of)))
        terminal_line(terminal, STYLE_PLAIN, "█ allocated, up to %s",
                      SIZE_TEXT(highest(timeline, allocated_of)));
    else
        terminal_line(terminal, STYLE_PLAIN, "█ allocated, up to %s   ░ reserved, up to %s",
                      SIZE_TEXT(highest(timeline, allocated_of)),
                      SIZE_TEXT(highest(timeline, reserved_of)));
    terminal_blank_line(terminal);
    print_main_panel(terminal, timeline, HEIGHT);
    if (highest(timeline, stranded_of) != 0 || is_known(highest(timeline, largest_free_of))) {
        print_strip(terminal, timeline, "stranded", stranded_of);
        print_strip(terminal, timeline, "largest free block", largest_free_of);
    }
    print_axis(terminal, timeline);
}

void print_short_chart(const struct terminal *terminal, const struct timeline *timeline, int height)
{
    print_main_panel(terminal, timeline, height);
    print_axis(terminal, timeline);
}
