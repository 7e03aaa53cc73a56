/* The options with which `replay` and `predict` describe other settings or another card. */
#ifndef VRAMTRACE_CLI_SCENARIO_OPTIONS_H
#define VRAMTRACE_CLI_SCENARIO_OPTIONS_H

#include "analysis/replay/replayer.h"
#include "cli/options.h"

struct scenario_options {
    const char *settings, *gpu;
    int64_t capacity; /* Start it as UNKNOWN. */
};

/* clang-format off */
#define SCENARIO_OPTIONS(given)                                                                   \
    {"alloc-conf", "CONF", "Use these settings, as in PYTORCH_CUDA_ALLOC_CONF", .text = &(given).settings},     \
    {"gpu", "GPU", "Use this card, as named for `run --simulate`", .text = &(given).gpu},         \
    {"capacity", "SIZE", "Use a card of this size", .size = &(given).capacity}
/* clang-format on */

/* Exits on bad usage. */
struct scenario scenario_from(const struct scenario_options *given);

#endif
