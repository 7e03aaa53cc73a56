#include "writer/properties.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "launchers.h"
#include "secrets.h"
#include "simulator_settings.h"
#include "support/origin.h"
#include "support/process.h"
#include "support/settings.h"
#include "writer/definitions.h"

/* Innermost launcher first: torchrun often runs under mpirun, and either under Slurm. */
static const struct launcher {
    const char *rank;
    const char *local_rank;
    const char *world_size;
} launchers[] = {
    {"RANK", "LOCAL_RANK", "WORLD_SIZE"},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_SIZE"},
    {"PMI_RANK", "MPI_LOCALRANKID", "PMI_SIZE"},
    {"SLURM_PROCID", "SLURM_LOCALID", "SLURM_NTASKS"},
};

static long number_in_environment(const char *name)
{
    const char *text = getenv(name);
    char *end = NULL;
    long number = text && *text ? strtol(text, &end, 10) : -1;

    return number >= 0 && number <= INT_MAX && !*end ? number : -1;
}

static const struct launcher *find_launcher(void)
{
    for (size_t i = 0; i < COUNT_OF(launchers); i++) {
        if (number_in_environment(launchers[i].rank) >= 0)
            return &launchers[i];
    }
    return NULL;
}

void identify_process(struct process_identity *identity)
{
    const struct launcher *launcher = find_launcher();

    *identity = (struct process_identity){
        .pid = getpid(),
        .rank = launcher ? number_in_environment(launcher->rank) : -1,
    };
    gethostname(identity->host, sizeof identity->host - 1);
}

static void define_number_from_environment(const char *key, const char *name)
{
    long number = number_in_environment(name);

    if (number >= 0)
        define_number_property(key, (uint64_t)number);
}

static void define_argument(struct secret_command *secrets, char *word, size_t length)
{
    word[length] = '\0';
    secrets_mask_word(secrets, word);
    define_property("argument", word);
}

static void define_command(void)
{
    /* The kernel allows an argument no more. The caller's lock guards it. */
    static char word[128 << 10];
    const int descriptor = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    struct secret_command secrets = {0};
    char block[256];
    size_t length = 0;

    if (descriptor < 0)
        return;
    for (ssize_t count; (count = read(descriptor, block, sizeof block)) > 0;) {
        for (ssize_t i = 0; i < count; i++) {
            if (!block[i]) {
                define_argument(&secrets, word, length);
                length = 0;
            } else if (length < sizeof word - 1) {
                word[length++] = block[i];
            }
        }
    }
    /* A program that has set its title may leave the last word unended. */
    if (length)
        define_argument(&secrets, word, length);
    close(descriptor);
}

/* All that the analyzer tells launches apart by. */
static void define_launch(void)
{
    struct launcher_world world;

    if (settings()->launch[0])
        define_property("launch", settings()->launch);
    define_property("origin", process_origin());
    if (!launcher_find_world(&world))
        return;
    define_property("world", world.id);
    if (world.restarts)
        define_number_property("restarts", (uint64_t)world.restarts);
}

void define_process_properties(const struct process_identity *identity, uint64_t trace_time)
{
    const struct launcher *launcher = find_launcher();
    static char directory[PATH_MAX];

    define_command();
    if (getcwd(directory, sizeof directory))
        define_property("directory", directory);
    define_property("host", identity->host);
    define_number_property("pid", (uint64_t)identity->pid);
    define_number_property("parent_pid", (uint64_t)getppid());
    define_number_property("start_time", wall_clock_microseconds() - trace_time);
    define_number_property(VRT_CHECKS_FREES_PROPERTY, 1);
    define_launch();
    if (settings()->capacity)
        define_number_property("capacity_limit", settings()->capacity);
    if (launcher) {
        define_number_from_environment("rank", launcher->rank);
        define_number_from_environment("local_rank", launcher->local_rank);
        /* The other ranks of a simulated world leave no traces, and are not missed. */
        if (simulator_runs_one_rank())
            define_number_from_environment("simulated_world_size", SIMULATOR_ENV_WORLD);
        else
            define_number_from_environment("world_size", launcher->world_size);
    }
}
