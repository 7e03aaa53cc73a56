#include "launch/identity.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "tracer_settings.h"
#include "util/figure.h"

/* All texts but `name` are names of environment variables. */
struct launcher {
    const char *name, *presence, *rank, *world_size;
    const char *id_parts[2]; /* What is equal in all ranks, and differs between launches. */
    bool id_may_recur;
    const char *restart_count;
};

/* Innermost first: torchrun may run under mpirun, and either under srun. */
static const struct launcher launchers[] = {
    /* Its run id is "none" unless the user chose one. */
    {"torchrun", "TORCHELASTIC_RUN_ID", "RANK", "WORLD_SIZE", .id_may_recur = true,
     .id_parts = {"TORCHELASTIC_RUN_ID"}, .restart_count = "TORCHELASTIC_RESTART_COUNT"},
    /* Ranks that a script of the user's starts. */
    {"ranks", "MASTER_ADDR", "RANK", "WORLD_SIZE", .id_may_recur = true,
     .id_parts = {"MASTER_ADDR", "MASTER_PORT"}},
    /* Before version 5, the namespace is a short hash of mpirun's host and pid. */
    {"openmpi", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE",
     .id_may_recur = true, .id_parts = {"PMIX_NAMESPACE"}},
    /* The mpirun of MPICH and Intel MPI. */
    {"hydra", "MPI_LOCALRANKID", "PMI_RANK", "PMI_SIZE", .id_may_recur = true},
    {"slurm", "SLURM_STEP_ID", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS",
     .id_parts = {"SLURM_JOB_ID", "SLURM_STEP_ID"}},
};

static int64_t number_in(const char *variable)
{
    const char *text = variable ? getenv(variable) : NULL;

    return text && *text >= '0' && *text <= '9' ? strtoll(text, NULL, 10) : UNKNOWN;
}

static bool identify_by(const struct launcher *launcher, struct launch_identity *identity)
{
    int64_t rank = number_in(launcher->rank), world_size = number_in(launcher->world_size);
    uint64_t hash = 0;

    /* A lone task, such as an interactive shell under srun, can hold many launches. */
    if (!getenv(launcher->presence) || !is_known(rank) || world_size < 2)
        return false;
    for (size_t i = 0; i < COUNT_OF(launcher->id_parts) && launcher->id_parts[i]; i++) {
        const char *value = getenv(launcher->id_parts[i]);

        hash = hash * 31 + (value ? hash_bytes(value, strlen(value)) : 0);
    }
    snprintf(identity->id, sizeof identity->id, "%s-%" PRId64 "-%016" PRIx64, launcher->name,
             world_size, hash);
    identity->rank = rank;
    identity->world_size = world_size;
    identity->is_shared = true;
    /* After a restart, this rank's earlier trace belongs to the same launch. */
    identity->id_may_recur = launcher->id_may_recur && number_in(launcher->restart_count) <= 0;
    return true;
}

struct launch_identity launch_identity_find(void)
{
    struct launch_identity identity = {.rank = UNKNOWN, .world_size = UNKNOWN};
    const char *chosen = getenv(TRACER_ENV_LAUNCH);
    struct timespec now;

    gethostname(identity.host, sizeof identity.host - 1);
    for (size_t i = 0; i < COUNT_OF(launchers) && !identity.is_shared; i++)
        identify_by(&launchers[i], &identity);
    if (chosen && *chosen) {
        snprintf(identity.id, sizeof identity.id, "%s", chosen);
        identity.is_shared = true;
        identity.id_may_recur = false;
    } else if (!identity.is_shared) {
        clock_gettime(CLOCK_REALTIME, &now);
        snprintf(identity.id, sizeof identity.id, "%s-%d-%lld.%09ld", identity.host, getpid(),
                 (long long)now.tv_sec, now.tv_nsec);
    }
    return identity;
}

static bool has_property(const struct tables *tables, const char *key, const char *wanted)
{
    const char *value = tables_property(tables, key);

    return value && strcmp(value, wanted) == 0;
}

/* The ranks of a launcher that runs inside this rank are numbered apart from ours. */
static bool is_of_our_world(const struct launch_identity *identity, const struct tables *tables)
{
    return is_known(identity->rank) && tables_number(tables, "world_size") == identity->world_size;
}

bool launch_identity_is_foreign(const struct launch_identity *identity, const struct tables *tables)
{
    /* This rank has not started, so a trace with its number is from an earlier launch. */
    return !has_property(tables, "launch", identity->id) ||
           (identity->id_may_recur && is_of_our_world(identity, tables) &&
            tables_number(tables, "rank") == identity->rank);
}

bool launch_identity_owns(const struct launch_identity *identity, const struct tables *tables)
{
    return has_property(tables, "launch", identity->id) &&
           has_property(tables, "host", identity->host) &&
           (!is_of_our_world(identity, tables) || tables_number(tables, "rank") == identity->rank);
}
