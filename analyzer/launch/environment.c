#include "launch/environment.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "util/figure.h"
#include "util/memory.h"

void environment_prepend(const char *variable, const char *item)
{
    const char *rest = getenv(variable);
    /* An empty item would mean the current directory. */
    char *value = rest && *rest ? string_format("%s:%s", item, rest) : string_format("%s", item);

    setenv(variable, value, 1);
    free(value);
}

void environment_set_figure(const char *variable, int64_t figure)
{
    char text[24];

    snprintf(text, sizeof text, "%" PRId64, figure);
    if (is_known(figure))
        setenv(variable, text, 1);
}
