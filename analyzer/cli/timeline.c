#include "render/timeline.h"

#include <inttypes.h>

#include "analysis/steps/steps.h"
#include "cli/surveys.h"
#include "render/json_parts.h"
#include "render/report.h"

enum { JSON_POINTS = 1000, MOST_POINTS = 100000 };

struct request {
    const char *from, *to, *steps, *map;
    int64_t points;
    struct window window;
    int64_t first_step, last_step;
    struct text_view view;
    struct json *json; /* NULL for text. */
};

static bool parse_time(const char *text, uint64_t *microseconds)
{
    static const struct {
        const char *name;
        double microseconds;
    } units[] = {{"", 1e6}, {"s", 1e6}, {"ms", 1e3}, {"us", 1}, {"min", 60e6}, {"h", 3600e6}};
    char *unit;
    double number = strtod(text, &unit);

    for (size_t i = 0; unit != text && number >= 0 && number < 1e9 && i < COUNT_OF(units); i++) {
        if (strcmp(unit + strspn(unit, " "), units[i].name) == 0) {
            *microseconds = (uint64_t)(number * units[i].microseconds + 0.5);
            return true;
        }
    }
    return false;
}

/* 5, 5:9, 5-9 or 5: */
static bool parse_steps(const char *text, int64_t *first, int64_t *last)
{
    char *rest;

    *first = *last = strtoll(text, &rest, 10);
    if (*rest == ':' || *rest == '-')
        *last = *++rest ? strtoll(rest, &rest, 10) : INT64_MAX;
    return !*rest && *first >= 1 && *last >= *first;
}

static void parse_request(struct request *request)
{
    struct window *window = &request->window;

    if (request->from && !parse_time(request->from, &window->first_time))
        fail("--from takes a time such as 2.5, 300ms or 10min, not '%s'", request->from);
    if (request->to && !parse_time(request->to, &window->last_time))
        fail("--to takes a time such as 2.5, 300ms or 10min, not '%s'", request->to);
    if (window->first_time > window->last_time)
        fail("--from %s is later than --to %s: swap them", request->from, request->to);
    if (request->steps && !parse_steps(request->steps, &request->first_step, &request->last_step))
        fail("--steps takes a step or a range, counted from 1, such as 3 or 3:5, not '%s'",
             request->steps);
    if (request->steps && (request->from || request->to))
        fail("give either --steps, or --from and --to");
    if (request->map && (request->steps || request->from || request->to))
        fail("--map shows one moment: leave out --steps, --from and --to");
    if (request->points == 0 || request->points > MOST_POINTS)
        fail("--points takes a number from 1 to %d", MOST_POINTS);
}

static void need_times(const struct survey *survey)
{
    if (survey->trace->lacks & TRACE_LACKS_TIMES)
        fail("%s has no times: choose by --steps, or --map peak", survey->trace->path);
}

static struct window window_in(struct survey *survey, const struct request *request)
{
    struct window window = request->window;

    if (request->from || request->to)
        need_times(survey);
    if (request->from && (int64_t)window.first_time > survey->duration)
        fail("%s lasts only %s: give an earlier --from", survey->trace->path,
             DURATION_TEXT(survey->duration));
    if (!request->steps)
        return window;

    struct steps steps = steps_find(survey->trace, &survey->sites);
    int64_t count = (int64_t)steps.list.count;
    if (request->first_step > count)
        fail("%s has %" PRId64 " step%s, so there is no step %" PRId64 ": see `vramtrace steps`",
             survey->trace->path, count, plural(count), request->first_step);
    window.first_event = steps.list.items[request->first_step - 1].first_event;
    window.last_event = steps.list.items[smaller(request->last_step, count) - 1].end_event - 1;
    steps_free(&steps);
    return window;
}

static void show_chart(struct survey *survey, const struct device_summary *device,
                       const struct request *request)
{
    const struct terminal *terminal = &request->view.terminal;
    size_t usual = request->json ? JSON_POINTS : chart_columns(terminal);
    struct timeline timeline = timeline_of(survey, device, request->window,
                                           (size_t)known_or(request->points, (int64_t)usual));

    if (request->json)
        json_timeline_fields(request->json, &timeline);
    else if (timeline.points.count)
        print_chart(terminal, &timeline);
    timeline_free(&timeline);
}

/* NULL if the moment has no such name, or the device had no OOM. */
static const struct scene *named_scene(const struct survey *survey,
                                       const struct device_summary *device, const char *name)
{
    const struct scene *scene = NULL;

    if (strcmp(name, "peak") == 0)
        return device->allocated_peak;
    if (strcmp(name, "reserved") == 0)
        return device->reserved_peak;
    if (strcmp(name, "end") == 0)
        return device->end;
    array_for_each (oom, &survey->log.ooms) {
        if (oom->device == device->id && strcmp(name, "oom") == 0)
            scene = oom->scene;
    }
    return scene;
}

static void show_map(struct survey *survey, const struct device_summary *device,
                     const struct request *request)
{
    const struct terminal *terminal = &request->view.terminal;
    const struct scene *scene = named_scene(survey, device, request->map);
    struct window window = WHOLE_TRACE;
    struct scene *timed = NULL;

    if (scene) {
        window.last_time = scene->moment.at.time;
    } else {
        parse_time(request->map, &window.last_time);
        scene = timed = scene_at_end_of(survey, device, window);
    }
    if (request->json) {
        json_map(request->json, "map", survey, scene);
    } else {
        terminal_blank_line(terminal);
        terminal_line(terminal, STYLE_BOLD, "The state%s",
                      time_phrase(survey, window.last_time).text);
        print_ledger(terminal, &scene->moment.ledger, scene, &survey->sites);
        print_map(terminal, scene, &survey->sites);
    }
    scene_destroy(timed);
}

static bool is_shown(const struct survey *survey, const struct device_summary *device,
                     const struct request *request)
{
    return !request->map || strcmp(request->map, "oom") != 0 || named_scene(survey, device, "oom");
}

/* Gives each process's window. Whatever is refused is refused here, before anything is printed. */
static struct window *check_input(const survey_list *surveys, const struct request *request,
                                  const char *path)
{
    struct window *windows = memory_zeroed(surveys->count, sizeof *windows);
    uint64_t time;
    bool is_timed = request->map && parse_time(request->map, &time);
    bool has_any = !request->map || is_timed;

    array_for_each (survey, surveys) {
        if (!request->map && ((*survey)->trace->lacks & TRACE_LACKS_HISTORY))
            fail("%s has no history to chart: --map end shows the one state that it has", path);
        if (is_timed)
            need_times(*survey);
        windows[survey - surveys->items] = window_in(*survey, request);
        array_for_each (device, &(*survey)->devices)
            has_any = has_any || named_scene(*survey, device, request->map);
    }
    if (!has_any && strcmp(request->map, "oom") == 0)
        fail("%s shows no OOM on a GPU: try --map peak", path);
    if (!has_any)
        fail("--map takes peak, reserved, oom, end or a time such as 2.5s, not '%s'", request->map);
    return windows;
}

static void show_process(struct survey *survey, const struct request *request)
{
    array_for_each (device, &survey->devices) {
        if (!is_shown(survey, device, request))
            continue;
        if (request->json) {
            json_begin_object(request->json, NULL);
            json_identity_fields(request->json, survey, device->id);
        } else {
            print_peaks(&request->view, survey, device);
        }
        (request->map ? show_map : show_chart)(survey, device, request);
        if (request->json)
            json_end_object(request->json);
        else if (device != array_last(&survey->devices))
            terminal_blank_line(&request->view.terminal);
    }
    if (!request->json)
        print_caveats(&request->view.terminal, &survey->caveats);
}

static int run_timeline(int argc, char **argv)
{
    struct request request = {.points = UNKNOWN, .window = WHOLE_TRACE};
    const struct option_spec options[] = {
        {"from", "TIME", "Start here, such as 2.5 (seconds), 300ms or 10min",
         .text = &request.from},
        {"to", "TIME", "End here", .text = &request.to},
        {"steps", "A:B", "Show these steps, counted from 1", .text = &request.steps},
        {"points", "N", "Thin to N points; by default the terminal's width, or 1000 in JSON",
         .number = &request.points},
        {"map", "MOMENT", "Show segments and blocks at peak, reserved, oom, end or a TIME",
         .text = &request.map},
        {0},
    };
    struct input input;
    struct error error;
    struct json json;

    input_parse(&input, &timeline_command, options, argc, argv);
    parse_request(&request);
    if (!input_open(&input, &error))
        fail("%s", error.message);

    survey_list surveys = surveys_of(&input);
    struct window *windows = check_input(&surveys, &request, input.path);
    request.view =
        (struct text_view){.terminal = terminal_open(stdout), .names_processes = surveys.count > 1};
    if (input.json) {
        json = json_begin(stdout);
        request.json = &json;
        json_processes_fields(&json, surveys.items, surveys.count);
        json_begin_array(&json, "devices");
    }
    array_for_each (survey, &surveys) {
        if (!input.json && survey != surveys.items)
            terminal_blank_line(&request.view.terminal);
        request.window = windows[survey - surveys.items];
        show_process(*survey, &request);
    }
    if (input.json) {
        json_end_array(&json);
        json_end(&json);
    }
    free(windows);
    surveys_free(&surveys);
    input_close(&input);
    return EXIT_DONE;
}

const struct command timeline_command = {
    .name = "timeline",
    .summary = "Chart memory over time, or map its segments at one moment",
    .operands = "INPUT",
    .details = "Each point keeps the highest values of its stretch, so thinning hides no peak.",
    .example = "vramtrace timeline train-trace --steps 3:5",
    .run = run_timeline,
};
