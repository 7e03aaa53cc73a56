#include "process/launch/launch.h"

#include <string.h>
#include <unistd.h>

#include "process/follow/asking.h"
#include "process/launch/child.h"
#include "process/launch/exit_status.h"
#include "process/launch/lost_traces.h"
#include "process/launch/one_rank.h"
#include "process/launch/output_folder.h"
#include "process/launch/processes.h"
#include "process/launch/simulation.h"
#include "process/launch/step_limit.h"
#include "process/launch/trace_append.h"
#include "process/launch/tracer_environment.h"
#include "simulator_settings.h"
#include "symbols/frame_names.h"
#include "util/clock.h"
#include "util/progress.h"

#define POLL_MILLISECONDS 50
#define PAUSES_FOR_WORK 10

typedef ARRAY(char *) saved_environment;

struct launch {
    const struct launch_settings *settings;
    struct launch_identity identity;
    char *folder;
    struct child child;
    struct write_guard guard;
    int roster;
    size_t lost_traces;
    bool was_stopped;
    bool passed_steps, fell_short; /* Some process went past the last step; some rank did not. */
};

static saved_environment save_environment(void)
{
    saved_environment saved = {0};

    for (char **variable = environ; variable && *variable; variable++)
        array_push(&saved, *variable);
    return saved;
}

/* glibc never frees the string of a variable, so the saved ones are still there. */
static void restore_environment(saved_environment *saved)
{
    clearenv();
    array_for_each (variable, saved)
        putenv(*variable);
    array_free(saved);
}

bool launch_check(const struct launch_settings *settings, const char *program, struct error *error)
{
    if (!one_rank_check(settings, program, error))
        return false;

    bool is_simulated = settings->gpu && strcmp(program, SIMULATOR_SMI) == 0;
    char *path = is_simulated ? NULL : program_find(program, error);

    if (!path && !is_simulated)
        return false;
    free(path);
    return !settings->gpu || simulation_find_gpu(settings->gpu, error);
}

/* The folder comes last, so that --force removes nothing for a run that cannot start. */
static bool prepare(struct launch *launch, const char *program, struct error *error)
{
    const struct launch_settings *settings = launch->settings;

    if (!launch_check(settings, program, error) ||
        (settings->gpu && !simulation_configure(settings, program, error)))
        return false;
    if (settings->gpu && !settings->keep_writes &&
        !write_guard_start(&launch->guard, &launch->identity, error))
        return false;
    if (is_known(settings->steps))
        child_adopt_orphans();
    if (!settings->output)
        return true;
    if (!tracer_environment_preload(error))
        return false;
    launch->folder =
        output_folder_prepare(settings->output, &launch->identity, settings->force, error);
    if (!launch->folder)
        return false;
    tracer_environment_configure(settings, launch->folder, launch->identity.id);
    launch->roster = lost_traces_watch();
    return true;
}

static bool is_ours(void *identity, const struct tables *tables)
{
    return launch_identity_owns(identity, tables);
}

/* Stopping it runs none of its code, so this is the last chance. */
static void ask_for_keepers(const struct follower *follower)
{
    array_for_each (followed, &follower->processes)
        asking_begin((*followed)->trace);
    array_for_each (followed, &follower->processes)
        asking_finish((*followed)->trace);
}

static struct step_limit limit_of(const struct launch *launch)
{
    return (struct step_limit){launch->settings->steps, launch->settings->awaits_plateau};
}

static void supervise(struct launch *launch)
{
    const struct step_limit limit = limit_of(launch);
    int64_t pause = POLL_MILLISECONDS;
    struct follower follower = {
        .input = launch->folder, .context = &launch->identity, .wants = is_ours};

    step_limit_prepare(&follower, limit);
    while (!child_wait(&launch->child, (int)pause)) {
        if (!is_known(limit.steps))
            continue;
        follower_poll(&follower);

        /* Finding the steps of a long run takes a while, which the program should not pay for. */
        const int64_t start = clock_microseconds();
        const bool is_reached = step_limit_is_reached(&follower, limit);
        pause = larger((clock_microseconds() - start) * PAUSES_FOR_WORK / 1000, POLL_MILLISECONDS);
        if (is_reached) {
            launch->was_stopped = true;
            if (launch->settings->program_output < 0)
                ask_for_keepers(&follower);
            child_stop(&launch->child);
        }
    }
    follower_free(&follower);
}

static void amend(struct trace *trace, void *context)
{
    struct launch *launch = context;

    frame_names_complete(trace);
    if (launch->was_stopped || launch->child.wait_status == 0)
        tables_set_number(&trace->tables, "job_succeeded", 1);
    if (launch->lost_traces)
        tables_set_number(&trace->tables, "lost_traces", launch->lost_traces);
    if (!is_known(launch->settings->steps))
        return;
    if (step_limit_apply(trace, limit_of(launch),
                         launch->was_stopped         ? RUN_WAS_STOPPED
                         : launch->child.wait_status ? RUN_FAILED
                                                     : RUN_SUCCEEDED))
        launch->passed_steps = true;
    else if (is_known(tables_number(&trace->tables, "rank")))
        launch->fell_short = true;
}

static void finish_trace(struct launch *launch, const char *path, struct launch_result *result)
{
    struct error error;
    struct trace *trace = trace_open(path, &error);
    bool is_owned = trace && launch_identity_owns(&launch->identity, &trace->tables);
    bool is_running =
        is_owned && (trace->is_running || process_is_running(tables_number(&trace->tables, "pid")));

    trace_close(trace);
    if (!is_owned)
        return;
    array_push(&result->traces, string_format("%s", path));
    /* Its process still gives out ids, so this trace gets its names when it is read. */
    if (is_running)
        result->still_running++;
    else if (!trace_append(path, amend, launch, &error))
        warning("%s", error.message);
}

static void finish_traces(struct launch *launch, struct launch_result *result)
{
    path_list paths = output_folder_list(launch->folder);

    result->lost_traces = lost_traces_find(launch->roster);
    launch->lost_traces = result->lost_traces.count;
    for (size_t i = 0; i < paths.count; i++) {
        progress_show("naming native frames", i, paths.count);
        finish_trace(launch, paths.items[i], result);
    }
    progress_clear();
    path_list_free(&paths);
}

static void note_ending(const struct launch *launch, struct launch_result *result)
{
    result->reached_steps = launch->was_stopped || (launch->passed_steps && !launch->fell_short);
    result->interruption = launch->child.interruption;
    result->wait_status =
        result->reached_steps && !result->interruption ? 0 : launch->child.wait_status;
}

bool launch_run(const struct launch_settings *settings, char *const *command,
                struct launch_result *result, struct error *error)
{
    struct launch launch = {.settings = settings, .identity = launch_identity_find()};
    saved_environment saved = save_environment();
    bool started = prepare(&launch, command[0], error) &&
                   child_start(&launch.child, command, settings->program_output, error);

    restore_environment(&saved);
    *result = (struct launch_result){.is_one_rank = is_known(launch.identity.rank)};
    if (started)
        supervise(&launch);
    note_ending(&launch, result);
    if (started && settings->secures_status)
        exit_status_secure(result->wait_status);
    write_guard_settle(&launch.guard, !launch.was_stopped && launch.child.wait_status == 0);
    result->guard = launch.guard;
    if (started && launch.folder)
        finish_traces(&launch, result);
    note_ending(&launch, result);
    exit_status_update(result->wait_status);
    output_folder_release(launch.folder);
    return started;
}
