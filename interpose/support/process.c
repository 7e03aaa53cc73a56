#include "support/process.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

extern char __start_vramtrace_per_process[] __attribute__((visibility("hidden")));
extern char __stop_vramtrace_per_process[] __attribute__((visibility("hidden")));

__thread struct thread_state this_thread;

/* glibc's static initializers for mutexes and conditions are all zeros. */
static PER_PROCESS pthread_mutex_t lock;

void tracer_lock(void)
{
    this_thread.uses_lock = true;
    pthread_mutex_lock(&lock);
}

void tracer_unlock(void)
{
    pthread_mutex_unlock(&lock);
    this_thread.uses_lock = false;
}

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

uint64_t clock_microseconds(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t wall_clock_microseconds(void)
{
    return read_clock(CLOCK_REALTIME);
}

/* A zeroed condition follows the wall clock. */
static struct timespec wall_clock_after(uint64_t microseconds)
{
    uint64_t time = wall_clock_microseconds() + microseconds;

    return (struct timespec){(time_t)(time / 1000000), (long)(time % 1000000 * 1000)};
}

bool tracer_wait(pthread_cond_t *condition, uint64_t deadline)
{
    uint64_t now = clock_microseconds();
    int cancel_state;

    if (now >= deadline)
        return false;

    struct timespec until = wall_clock_after(deadline - now);

    /* A thread that was cancelled here would take the lock to its grave. */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_cond_timedwait(condition, &lock, &until);
    pthread_setcancelstate(cancel_state, NULL);
    return true;
}

/* Standard error may be a closed pipe or a file at its size limit, and the signal for either would
 * kill the program. */
static void write_without_signals(const char *text, size_t length)
{
    const struct timespec no_wait = {0, 0};
    sigset_t fatal;
    sigset_t before;

    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &fatal, &before);
    if (write(STDERR_FILENO, text, length) < 0 && (errno == EPIPE || errno == EFBIG))
        sigtimedwait(&fatal, NULL, &no_wait);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void warn_user(const char *format, ...)
{
    KEEP_ERRNO;
    char line[1024] = "vramtrace: ";
    size_t length = strlen(line);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(line + length, sizeof line - length, format, arguments);
    va_end(arguments);
    length = strlen(line);
    line[length] = '\n';
    write_without_signals(line, length + 1);
}

static void forget_parent(void)
{
    memset(__start_vramtrace_per_process, 0,
           (uintptr_t)__stop_vramtrace_per_process - (uintptr_t)__start_vramtrace_per_process);
    this_thread = (struct thread_state){0};
}

__attribute__((constructor)) static void watch_for_forks(void)
{
    pthread_atfork(NULL, NULL, forget_parent);
}
