#include "launch/tracer_environment.h"

#include <inttypes.h>
#include <stdio.h>

#include "launch/installation.h"
#include "tracer_settings.h"
#include "util/figure.h"

#define NVTX_INJECTION "NVTX_INJECTION64_PATH"

static void prepend(const char *variable, const char *item)
{
    const char *rest = getenv(variable);
    /* An empty item would mean the current directory. */
    char *value = rest && *rest ? string_format("%s:%s", item, rest) : string_format("%s", item);

    setenv(variable, value, 1);
    free(value);
}

bool tracer_environment_preload(struct error *error)
{
    char *tracer = installation_find(TRACER_LIBRARY, error);
    const char *injection = getenv(NVTX_INJECTION);

    if (!tracer)
        return false;
    if (strpbrk(tracer, ":;")) {
        error_set(error, "the loader cannot load %s: move vramtrace to a path without : or ;",
                  tracer);
        free(tracer);
        return false;
    }
    /* The variable holds one path, and a profiler's comes first. */
    if (!injection || !*injection)
        setenv(NVTX_INJECTION, tracer, 1);
    if (strchr(tracer, ' ')) {
        /* A space ends a name in LD_PRELOAD, but not a folder in LD_LIBRARY_PATH. */
        *strrchr(tracer, '/') = '\0';
        prepend("LD_LIBRARY_PATH", tracer);
        prepend("LD_PRELOAD", TRACER_LIBRARY);
    } else {
        prepend("LD_PRELOAD", tracer);
    }
    free(tracer);
    return true;
}

static void set_size(const char *variable, int64_t bytes)
{
    char text[24];

    snprintf(text, sizeof text, "%" PRId64, bytes);
    if (is_known(bytes))
        setenv(variable, text, 1);
}

void tracer_environment_configure(const struct launch_settings *settings, const char *folder,
                                  const char *launch_id)
{
    setenv(TRACER_ENV_OUTPUT, folder, 1);
    setenv(TRACER_ENV_LAUNCH, launch_id, 1);
    set_size(TRACER_ENV_MAX_SIZE, settings->max_size);
    /* The simulated card has that size by itself. */
    if (settings->gpu)
        unsetenv(TRACER_ENV_CAPACITY);
    else
        set_size(TRACER_ENV_CAPACITY, settings->capacity);
}
