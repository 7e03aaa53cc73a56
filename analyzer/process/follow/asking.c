#include "process/follow/asking.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "process/launch/processes.h"
#include "tracer_settings.h"
#include "util/clock.h"

#define PATIENCE_MICROSECONDS 10000000
#define POLL_MICROSECONDS 10000

static char *request_path(const struct trace *trace)
{
    return string_format("%s" TRACER_REQUEST_SUFFIX, trace->path);
}

bool asking_begin(const struct trace *trace)
{
    char *path = request_path(trace);
    const bool is_asked = tables_property(&trace->tables, TRACER_PROBE_PROPERTY) &&
                          (mknod(path, S_IFREG | 0644, 0) == 0 || errno == EEXIST);

    free(path);
    return is_asked;
}

static bool has_ended_here(const struct trace *trace)
{
    const char *host = tables_property(&trace->tables, "host");
    const int64_t pid = tables_number(&trace->tables, "pid");
    char here[256] = "";

    gethostname(here, sizeof here - 1);
    return host && strcmp(host, here) == 0 && pid > 0 && !process_is_running(pid);
}

bool asking_finish(const struct trace *trace)
{
    const int64_t deadline = clock_microseconds() + PATIENCE_MICROSECONDS;
    char *path = request_path(trace);

    while (access(path, F_OK) == 0 && clock_microseconds() < deadline && !has_ended_here(trace))
        usleep(POLL_MICROSECONDS);

    const bool is_answered = unlink(path) != 0;
    free(path);
    return is_answered;
}
