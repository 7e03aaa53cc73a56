#include "support/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "byte_size.h"
#include "support/process.h"
#include "tracer_settings.h"

static struct settings values;

static uint64_t size_setting(const char *name)
{
    const char *text = getenv(name);
    uint64_t bytes = 0;

    if (text && *text && !byte_size_parse(text, &bytes))
        warn_user("ignoring %s=%s: write a size such as 16GiB", name, text);
    return bytes;
}

static void read_environment(void)
{
    KEEP_ERRNO;
    const char *output = getenv(TRACER_ENV_OUTPUT);
    const char *launch = getenv(TRACER_ENV_LAUNCH);
    const char *probe = getenv(TRACER_ENV_PROBE);
    size_t length = 0;

    if (!output || !*output)
        output = TRACER_DEFAULT_OUTPUT;
    if (output[0] != '/' && getcwd(values.output, sizeof values.output - 1)) {
        length = strlen(values.output);
        values.output[length++] = '/';
    }
    snprintf(values.output + length, sizeof values.output - length, "%s", output);
    snprintf(values.launch, sizeof values.launch, "%s", launch ? launch : "");
    values.has_no_probe = probe && strcmp(probe, "0") == 0;
    values.capacity = size_setting(TRACER_ENV_CAPACITY);
    values.max_size = size_setting(TRACER_ENV_MAX_SIZE);
    if (values.max_size && values.max_size < TRACER_SMALLEST_MAX_SIZE)
        values.max_size = TRACER_SMALLEST_MAX_SIZE;
}

/* Another library's constructor can call CUDA before ours has run. */
const struct settings *settings(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, read_environment);
    return &values;
}

__attribute__((constructor)) static void read_settings_early(void)
{
    settings();
}
