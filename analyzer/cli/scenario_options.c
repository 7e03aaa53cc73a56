#include "cli/scenario_options.h"

struct scenario scenario_from(const struct scenario_options *given)
{
    struct scenario scenario = {given->settings, .capacity = known_or(given->capacity, 0)};
    char names[GPU_PROFILE_NAMES_SIZE];

    if (given->gpu && !(scenario.gpu = gpu_profile_find(given->gpu)))
        fail("unknown GPU '%s': choose one of %s", given->gpu, gpu_profile_names(names));
    if (given->capacity == 0)
        fail("--capacity takes a size above 0, such as 16GiB");
    return scenario;
}
