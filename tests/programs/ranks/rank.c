/* One rank under mpirun, with a GPU of its own. It needs no MPI library, only the launcher. */
#include "tracer/scenario.h"

static int rank(void)
{
    const char *text = getenv("OMPI_COMM_WORLD_RANK");

    REQUIRE(text != NULL);
    return text ? (int)strtol(text, NULL, 10) : 0;
}

static void uneven(void)
{
    open_device(rank());
    allocate(200 * MIB);
    if (rank() == 2)
        allocate(300 * MIB); /* mark: extra */
}

static void all_on_first(void)
{
    open_device(0);
    allocate(200 * MIB);
}

static void own_visible_device(void)
{
    setenv("CUDA_VISIBLE_DEVICES", rank() ? "1" : "0", 1);
    all_on_first();
}

static void touch_first(void)
{
    open_device(0);
    open_device(rank());
    allocate(200 * MIB);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"uneven", uneven},
        {"all_on_first", all_on_first},
        {"own_visible_device", own_visible_device},
        {"touch_first", touch_first},
        {0},
    };

    return argc < 2 ? EXIT_FAILURE : run_scenario(scenarios, argv);
}
