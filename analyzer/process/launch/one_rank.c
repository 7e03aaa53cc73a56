#include "process/launch/one_rank.h"

#include <inttypes.h>

#include "process/launch/environment.h"
#include "process/launch/installation.h"
#include "simulator_settings.h"
#include "util/figure.h"
#include "util/text.h"

enum { USUAL_MACHINE_CARDS = 8 };

bool one_rank_check(const struct launch_settings *settings, const char *program,
                    struct error *error)
{
    static const char *const cluster_launchers[] = {"mpirun", "mpiexec", "srun"};

    if (!is_known(settings->world_size))
        return !is_known(settings->rank) ||
               error_set(error, "--rank picks the rank that --world-size simulates: add that");
    if (!settings->gpu)
        return error_set(error, "--world-size simulates one rank of a job: add --simulate GPU");
    if (settings->world_size < 1 || settings->world_size > LARGEST_WORLD)
        return error_set(error, "--world-size takes a count from 1 to %d", LARGEST_WORLD);
    if (settings->rank >= settings->world_size)
        return error_set(error, "--rank takes a number from 0 to %" PRId64,
                         settings->world_size - 1);
    for (size_t i = 0; i < COUNT_OF(cluster_launchers); i++) {
        if (strcmp(path_base_name(program), cluster_launchers[i]) == 0)
            return error_set(error,
                             "--world-size starts the one rank itself, and sets RANK and "
                             "WORLD_SIZE for it: leave out %s",
                             cluster_launchers[i]);
    }
    return true;
}

int64_t one_rank_machine_cards(const struct launch_settings *settings)
{
    return known_or(settings->gpu_count, smaller(settings->world_size, USUAL_MACHINE_CARDS));
}

bool one_rank_configure(const struct launch_settings *settings, struct error *error)
{
    if (!is_known(settings->world_size))
        return true;

    const int64_t rank = known_or(settings->rank, 0);
    const int64_t cards = smaller(one_rank_machine_cards(settings), settings->world_size);
    const struct {
        const char *name;
        int64_t value;
    } variables[] = {
        {SIMULATOR_ENV_WORLD, settings->world_size},
        {SIMULATOR_ENV_RANK, rank},
        {"WORLD_SIZE", settings->world_size},
        {"RANK", rank},
        {"LOCAL_WORLD_SIZE", cards},
        {"LOCAL_RANK", rank % cards},
        {"GROUP_WORLD_SIZE", (settings->world_size + cards - 1) / cards},
        {"GROUP_RANK", rank / cards},
        {"NODE_RANK", rank / cards},
    };
    char *probe = installation_find("probe/one_rank.py", error);

    if (!probe)
        return false;
    setenv(SIMULATOR_ENV_RANK_PROBE, probe, 1);
    free(probe);
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        environment_set_figure(variables[i].name, variables[i].value);
    /* Libraries look for these. Nothing listens there. */
    setenv("MASTER_ADDR", "127.0.0.1", 1);
    setenv("MASTER_PORT", "29500", 1);
    setenv("TORCHELASTIC_RUN_ID", "none", 1);
    return true;
}
