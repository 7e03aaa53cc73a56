#include "process/launch/simulation.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "process/launch/environment.h"
#include "process/launch/installation.h"
#include "process/launch/one_rank.h"
#include "process/launch/static_tls.h"
#include "simulator_settings.h"
#include "util/figure.h"
#include "util/memory.h"

const struct gpu_profile *simulation_find_gpu(const char *name, struct error *error)
{
    char names[GPU_PROFILE_NAMES_SIZE];
    const struct gpu_profile *profile = gpu_profile_find(name);

    if (!profile)
        error_set(error, "unknown GPU '%s': choose one of %s", name, gpu_profile_names(names));
    return profile;
}

static void offer_commands(const char *simulator)
{
    char *folder = string_format("%s/bin", simulator);

    /* What is searched when there is no PATH. */
    setenv("PATH", "/bin:/usr/bin", 0);
    environment_prepend("PATH", folder);
    free(folder);
}

/* The audit module does the work. The search path is for programs that look for the driver
 * themselves, as Triton does to link against it. */
static bool substitute_libraries(struct error *error)
{
    char *audit = installation_find(SIMULATOR_FOLDER "/" SIMULATOR_AUDIT_LIBRARY, error);

    if (!audit)
        return false;
    environment_prepend("LD_AUDIT", audit);
    *strrchr(audit, '/') = '\0';
    environment_prepend("LD_LIBRARY_PATH", audit);
    offer_commands(audit);
    free(audit);
    return true;
}

/* The program's processes share their cards through a file that ends with this process. */
static void share_cards(void)
{
    static int state = -1;
    const char *chosen = getenv(SIMULATOR_ENV_STATE);

    if (chosen && *chosen)
        return;
    if (state < 0)
        state = memfd_create("simulated-gpu", MFD_CLOEXEC);

    char *path = string_format("/proc/%d/fd/%d", getpid(), state);
    setenv(SIMULATOR_ENV_STATE, path, 1);
    free(path);
}

bool simulation_configure(const struct launch_settings *settings, const char *program,
                          struct error *error)
{
    const struct gpu_profile *profile = simulation_find_gpu(settings->gpu, error);
    int64_t count = known_or(one_rank_machine_cards(settings), 1);

    if (!profile)
        return false;
    if (count < 1 || count > SIMULATOR_MOST_GPUS)
        return error_set(error, "--gpus takes a count from 1 to %d", SIMULATOR_MOST_GPUS);
    static_tls_reserve(program);
    if (!substitute_libraries(error))
        return false;
    setenv(SIMULATOR_ENV_GPU, profile->name, 1);
    environment_set_figure(SIMULATOR_ENV_GPUS, one_rank_machine_cards(settings));
    environment_set_figure(SIMULATOR_ENV_CAPACITY, settings->capacity);
    share_cards();
    return one_rank_configure(settings, error);
}
