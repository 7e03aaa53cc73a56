#include "writer/properties.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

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

static void define_command(void)
{
    FILE *command = fopen("/proc/self/cmdline", "re");
    char *word = NULL;
    size_t capacity = 0;

    if (!command)
        return;
    while (getdelim(&word, &capacity, '\0', command) > 0)
        define_property("argument", word);
    free(word);
    fclose(command);
}

void define_process_properties(const struct process_identity *identity, uint64_t trace_time)
{
    const struct launcher *launcher = find_launcher();
    const char *allocator_settings = pytorch_allocator_settings();
    char *directory = getcwd(NULL, 0);

    define_command();
    if (directory)
        define_property("directory", directory);
    free(directory);
    define_property("host", identity->host);
    define_number_property("pid", (uint64_t)identity->pid);
    define_number_property("parent_pid", (uint64_t)getppid());
    define_number_property("start_time", wall_clock_microseconds() - trace_time);
    if (settings()->launch[0])
        define_property("launch", settings()->launch);
    if (settings()->capacity)
        define_number_property("capacity_limit", settings()->capacity);
    if (launcher) {
        define_number_from_environment("rank", launcher->rank);
        define_number_from_environment("local_rank", launcher->local_rank);
        define_number_from_environment("world_size", launcher->world_size);
    }
    if (allocator_settings)
        define_property("allocator_settings", allocator_settings);
}
