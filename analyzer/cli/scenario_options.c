#include "cli/scenario_options.h"

#include "process/launch/simulation.h"

struct scenario scenario_from(const struct scenario_options *given)
{
    struct scenario scenario = {given->settings, .capacity = known_or(given->capacity, 0)};
    struct error error;

    if (given->gpu && !(scenario.gpu = simulation_find_gpu(given->gpu, &error)))
        fail("%s", error.message);
    return scenario;
}
