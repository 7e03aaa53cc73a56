/* What programs do to their own process, around their CUDA calls. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "scenario.h"

#define LONGER_THAN_A_WRITE 300000

static void keep_errno(void)
{
    CUdeviceptr address;

    open_device(0);
    errno = EDOM;
    address = allocate(MIB);
    vramtrace_step();
    moment("marked");
    CHECK(cuMemFree_v2(address));
    REQUIRE(cuMemAlloc_v2(&address, MIB << 20) == CUDA_ERROR_OUT_OF_MEMORY);
    REQUIRE(errno == EDOM && !dlerror());
    exit(7);
}

/* Were the tracer's thread to accept the signal, its default action would end the process. */
static void wait_for_signal(void)
{
    sigset_t signals;
    int number;

    open_device(0);
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    CHECK(pthread_sigmask(SIG_BLOCK, &signals, NULL));
    CHECK(kill(getpid(), SIGUSR1));
    usleep(50000);
    CHECK(sigwait(&signals, &number));
    for (number = 1; number < SIGSYS; number++) {
        struct sigaction action;

        CHECK(sigaction(number, NULL, &action));
        REQUIRE(action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN);
    }
}

static void wait_for_child(void)
{
    int status;

    REQUIRE(wait(&status) > 0 && status == 0);
}

static void allocate_once(void)
{
    open_device(0);
    allocate(strtoul(arguments[0], NULL, 10) * MIB);
}

static void *churn_for_ever(void *context)
{
    CHECK(cuCtxSetCurrent(context));
    for (;;) {
        vramtrace_step();
        usleep(1);
    }
    return NULL;
}

/* Some of the forks catch the other thread with the tracer's lock in its hands. */
static void fork_while_busy(void)
{
    pthread_t thread;

    CHECK(pthread_create(&thread, NULL, churn_for_ever, open_device(0)));
    allocate(MIB);
    for (int i = 0; i < 100; i++) {
        if (fork() == 0) {
            moment("child");
            exit(0);
        }
        wait_for_child();
    }
    allocate(2 * MIB);
}

static void fork_exec_and_spawn(void)
{
    char *spawned[] = {"processes", "once", "3", NULL};
    pid_t child;

    if (fork() == 0) {
        open_device(0);
        allocate(2 * MIB);
        return;
    }
    wait_for_child();
    open_device(0);
    allocate(1 * MIB);
    CHECK(posix_spawn(&child, "/proc/self/exe", NULL, NULL, spawned, environ));
    wait_for_child();
    usleep(LONGER_THAN_A_WRITE);
    execl("/proc/self/exe", "processes", "once", "4", NULL);
    abort();
}

static void close_and_reuse_descriptors(void)
{
    struct stat status;

    open_device(0);
    CHECK(chdir("/"));
    for (int round = 0; round < 300; round++) {
        for (int descriptor = 0; descriptor < 64; descriptor++)
            close(descriptor);
        for (int descriptor = 0; descriptor < 64; descriptor++)
            REQUIRE(open(arguments[0], O_RDWR | O_CREAT, 0600) == descriptor);
        moment("round");
        usleep(1000);
    }
    allocate(MIB);
    REQUIRE(stat(arguments[0], &status) == 0 && status.st_size == 0);
}

/* The two libraries have the same layout, so the second lands where the first was. */
static void load_and_unload(void)
{
    open_device(0);
    for (int i = 0; i < 2; i++) {
        void *library = dlopen(arguments[i], RTLD_NOW);
        void (*function)(void) = dlsym(library, "plugin_allocate");

        printf("%p\n", function);
        function();
        CHECK(dlclose(library));
    }
}

static void allocate_in_coroutine(void)
{
    allocate(MIB); /* mark: coroutine */
}

static void switch_stacks(void)
{
    static char stack[1 << 18];
    ucontext_t coroutine;
    ucontext_t back;

    open_device(0);
    CHECK(getcontext(&coroutine));
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    coroutine.uc_link = &back;
    makecontext(&coroutine, allocate_in_coroutine, 0);
    CHECK(swapcontext(&back, &coroutine));
}

static void only_ask_for_devices(void)
{
    int count;

    CHECK(cuInit(0));
    CHECK(cuDeviceGetCount(&count));
    moment("marked");
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"errno", keep_errno},           {"signals", wait_for_signal},
        {"once", allocate_once},         {"busy-fork", fork_while_busy},
        {"family", fork_exec_and_spawn}, {"descriptors", close_and_reuse_descriptors},
        {"dlclose", load_and_unload},    {"coroutine", switch_stacks},
        {"count", only_ask_for_devices}, {0},
    };

    (void)argc;
    return run_scenario(scenarios, argv);
}
