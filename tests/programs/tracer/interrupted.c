/* Signal handlers that interrupt the tracer while it holds its lock. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#include "scenario.h"

#define PAGE_BYTES 4096
#define HUNG_SECONDS 60

static char *unreadable_name;
static sigjmp_buf way_out;
static vramtrace_pool pool;

static void make_every_kind_of_call(void)
{
    CUdeviceptr address;

    open_device(0);
    vramtrace_pool_create("late", 0);
    vramtrace_pool_grow_begin(pool);
    address = allocate(2 * MIB);
    vramtrace_pool_grow_end();
    vramtrace_pool_alloc(pool, (void *)address, MIB, MIB);
    vramtrace_pool_free(pool, (void *)address);
    vramtrace_pool_out_of_memory(pool, MIB);
    CHECK(cuMemFree_v2(address));
    CHECK(cuMemAllocAsync(&address, MIB, NULL));
    CHECK(cuMemFreeAsync(address, NULL));
    REQUIRE(cuMemAlloc_v2(&address, MIB << 20) == CUDA_ERROR_OUT_OF_MEMORY);
    moment("late");
    vramtrace_step();
    vramtrace_tracer()->flush();
}

static void *work(void *unused)
{
    make_every_kind_of_call();
    return unused;
}

static void work_in_another_thread(void)
{
    pthread_t thread;

    CHECK(pthread_create(&thread, NULL, work, NULL));
    CHECK(pthread_join(thread, NULL));
}

static void prepare(int number, void (*handler)(int))
{
    alarm(HUNG_SECONDS);
    open_device(0);
    allocate(3 * MIB);
    pool = vramtrace_pool_create("early", 0);
    vramtrace_tracer()->flush();
    CHECK(sigaction(number, &(struct sigaction){.sa_handler = handler}, NULL));
}

/* The tracer reads a range's name under its lock. */
static void fault_under_the_lock(void (*handler)(int))
{
    unreadable_name = mmap(NULL, PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    prepare(SIGSEGV, handler);
    moment(unreadable_name);
}

static void exit_at_any_moment(void)
{
    prepare(SIGPROF, exit);
    CHECK(atexit(make_every_kind_of_call));
    CHECK(setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = 10000}, NULL));
    for (;;)
        moment("busy");
}

static void exit_under_the_lock(void)
{
    open_device(0);
    CHECK(atexit(make_every_kind_of_call));
    CHECK(atexit(work_in_another_thread));
    fault_under_the_lock(exit);
}

static void jump_away(int number)
{
    siglongjmp(way_out, number);
}

static void jump_from_under_the_lock(void)
{
    if (!sigsetjmp(way_out, 1))
        fault_under_the_lock(jump_away);
    make_every_kind_of_call();
}

static void work_and_return(int number)
{
    (void)number;
    make_every_kind_of_call();
    CHECK(mprotect(unreadable_name, PAGE_BYTES, PROT_READ));
}

static void return_under_the_lock(void)
{
    fault_under_the_lock(work_and_return);
    allocate(5 * MIB);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"any-moment", exit_at_any_moment},
        {"exit", exit_under_the_lock},
        {"jump", jump_from_under_the_lock},
        {"return", return_under_the_lock},
        {0},
    };

    (void)argc;
    return run_scenario(scenarios, argv);
}
