#include "process/follow/follower.h"

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "process/follow/named_tables.h"
#include "process/launch/processes.h"
#include "read/folder.h"
#include "read/vrt_reader.h"

/* Of those that were written after the poll began. */
#define LATE_EVENTS_PER_POLL 1000000

static void observe(void *state, struct pass *pass)
{
    struct followed *followed = state;

    named_tables_update(&followed->named, &pass->trace->tables);
    step_finder_observe(followed->finder, pass->model, pass->event);
    followed->has_ended |= pass->event->kind == VRT_END;
    if (followed->follower->observe)
        followed->follower->observe(followed, pass->event, pass->device);
}

static struct followed *follow(const struct follower *follower, struct trace *trace)
{
    struct followed *followed = memory_zeroed(1, sizeof *followed);

    trace->growing = true;
    followed->trace = trace;
    tables_init(&followed->named);
    followed->sites =
        sites_create(&followed->named, follower->own_patterns, follower->own_pattern_count);
    followed->sites.recorded = &followed->trace->tables;
    followed->pass = pass_create(trace);
    followed->model = followed->pass->model;
    followed->follower = follower;
    pass_add(followed->pass, (struct observer){followed, .after = observe});
    followed->finder = step_finder_create(&followed->sites);
    return followed;
}

static void unfollow(const struct follower *follower, struct followed *followed)
{
    if (followed->attachment)
        follower->free_attachment(followed->attachment);
    step_finder_destroy(followed->finder);
    pass_destroy(followed->pass);
    sites_free(&followed->sites);
    tables_free(&followed->named);
    trace_close(followed->trace);
    free(followed);
}

/* --max-size rewrites a trace, and --force removes it. */
static bool is_outdated(const struct trace *trace)
{
    struct stat opened, current;

    return fstat(trace->descriptor, &opened) != 0 || stat(trace->path, &current) != 0 ||
           opened.st_ino != current.st_ino || (uint64_t)current.st_size < vrt_whole_length(trace);
}

static void drop_outdated(struct follower *follower)
{
    size_t kept = 0;

    array_for_each (followed, &follower->processes) {
        if (is_outdated((*followed)->trace)) {
            map_remove(&follower->known_paths, hash_text((*followed)->trace->path));
            unfollow(follower, *followed);
        } else {
            follower->processes.items[kept++] = *followed;
        }
    }
    follower->processes.count = kept;
}

static void open_if_new(struct follower *follower, const char *path)
{
    struct error not_yet;

    if (map_get(&follower->known_paths, hash_text(path)))
        return;

    /* A new file lacks its header and its properties for a moment. */
    struct trace *trace = trace_open(path, &not_yet);
    if (trace && trace->format == &vrt_format && tables_property(&trace->tables, "pid")) {
        map_put(&follower->known_paths, hash_text(path), 1);
        if (!follower->wants || follower->wants(follower->context, &trace->tables)) {
            array_push(&follower->processes, follow(follower, trace));
            return;
        }
    }
    trace_close(trace);
}

static void catch_up(struct followed *followed)
{
    const struct trace *trace = followed->trace;
    struct stat status;
    /* A program can write faster than this reads, and the caller must get its turn. */
    const uint64_t length = fstat(trace->descriptor, &status) == 0 ? (uint64_t)status.st_size : 0;
    int64_t late_events = 0;

    for (size_t count;
         late_events < LATE_EVENTS_PER_POLL && (count = pass_advance(followed->pass));)
        late_events += vrt_whole_length(trace) > length ? (int64_t)count : 0;
    named_tables_update(&followed->named, &trace->tables);
}

void follower_poll(struct follower *follower)
{
    path_list paths = {0};
    struct error none_yet;

    drop_outdated(follower);
    input_list_files(follower->input, &paths, &none_yet);
    array_for_each (path, &paths)
        open_if_new(follower, *path);
    path_list_free(&paths);
    array_for_each (followed, &follower->processes)
        catch_up(*followed);
}

void follower_free(struct follower *follower)
{
    array_for_each (followed, &follower->processes)
        unfollow(follower, *followed);
    array_free(&follower->processes);
    map_free(&follower->known_paths);
}

bool followed_is_running(const struct followed *followed)
{
    const struct tables *tables = &followed->trace->tables;
    const char *host = tables_property(tables, "host");
    char here[HOST_NAME_MAX + 1] = "";

    if (followed->has_ended || followed->trace->damaged || followed->trace->lacks & TRACE_LACKS_END)
        return false;
    gethostname(here, sizeof here - 1);
    return !host || strcmp(host, here) != 0 || process_is_running(tables_number(tables, "pid"));
}
