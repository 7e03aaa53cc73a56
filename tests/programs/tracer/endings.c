/* Programs that end badly, or whose disk does. */
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "scenario.h"

#define LIVE_BLOCKS 64
#define MOST_TICKS 60000

static uint64_t microseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

/* Notes the time of each allocation in a shared file, which no kind of death can lose. */
static void tick(void)
{
    int file = open(arguments[0], O_RDWR | O_CREAT, 0600);

    CHECK(ftruncate(file, MOST_TICKS * sizeof(uint64_t)));
    uint64_t *times = mmap(NULL, MOST_TICKS * sizeof *times, PROT_WRITE, MAP_SHARED, file, 0);

    open_device(0);
    CHECK(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}));
    puts("ready");
    fflush(stdout);
    for (size_t i = 0; i < MOST_TICKS; i++) {
        CHECK(cuMemFree_v2(allocate(MIB)));
        times[i] = microseconds();
        if (arguments[1] && times[i] - times[0] > 400000) {
            if (strcmp(arguments[1], "abort") == 0)
                abort();
            if (strcmp(arguments[1], "_exit") == 0)
                _exit(3);
            *(volatile char *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 0;
        }
        usleep(1000);
    }
}

static void die_at_oom(void)
{
    CUdeviceptr address;

    open_device(0);
    allocate(MIB);
    (void)cuMemAlloc_v2(&address, MIB << 20);
    raise(SIGKILL);
}

/* Random sizes, so that the trace grows quickly. */
static void churn(int count)
{
    static CUdeviceptr live[LIVE_BLOCKS];
    static uint64_t state = 1;

    while (count--) {
        state = state * 6364136223846793005 + 1442695040888963407;

        CUdeviceptr *slot = &live[state >> 58];
        if (*slot)
            CHECK(cuMemFreeAsync(*slot, NULL));
        CHECK(cuMemAllocAsync(slot, 1 + (state >> 30) % MIB, NULL));
    }
}

static void long_job(void)
{
    int phase = (int)strtol(arguments[0], NULL, 10);
    CUdeviceptr address;

    open_device(0);
    allocate(3 * MIB); /* mark: resident */
    moment("start");
    churn(phase);
    CHECK(cuMemAllocAsync(&address, 4096 * MIB, NULL)); /* mark: peak */
    CHECK(cuMemFreeAsync(address, NULL));
    for (size_t oom = 1; oom <= 3; oom++) {
        churn(phase);
        REQUIRE(cuMemAlloc_v2(&address, oom * MIB << 20) == CUDA_ERROR_OUT_OF_MEMORY);
    }
    churn(phase);
    moment("end");
}

static void limit_files(rlim_t bytes)
{
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, RLIM_INFINITY}));
}

static void churn_slowly(int bursts)
{
    while (bursts--) {
        churn(2000);
        usleep(50000);
    }
}

/* Writing fails past the limit as it does on a full disk, and also raises a fatal signal. */
static void outgrow_file_limit(void)
{
    open_device(0);
    limit_files(40000);
    churn_slowly(15);
    allocate(5 * MIB);
    if (arguments[0]) {
        limit_files(RLIM_INFINITY);
        churn_slowly(25);
    }
    moment("end");
}

static void fill_disk(void)
{
    open_device(0);
    churn_slowly(15);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"tick", tick},      {"oom", die_at_oom},
        {"long", long_job},  {"limit", outgrow_file_limit},
        {"fill", fill_disk}, {0},
    };

    (void)argc;
    return run_scenario(scenarios, argv);
}
