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
