#include "support/lock.h"

#include <stdatomic.h>
#include <time.h>

/* Counted in short waits, because a process that was stopped finds any one deadline passed. */
#define WAIT_MICROSECONDS 100000
#define MOST_WAITS 50

/* glibc's static initializers for mutexes and conditions are all zeros. */
static PER_PROCESS struct {
    pthread_mutex_t mutex;
    _Atomic uint64_t releases;
    _Atomic uint64_t overdue_release; /* The one that a thread has waited for in vain. */
    atomic_bool had_lockout;
} lock;

/* A zeroed mutex or condition follows the wall clock. */
static struct timespec wall_clock_after(uint64_t microseconds)
{
    uint64_t time = wall_clock_microseconds() + microseconds;

    return (struct timespec){(time_t)(time / 1000000), (long)(time % 1000000 * 1000)};
}

static uint64_t next_release(void)
{
    return atomic_load_explicit(&lock.releases, memory_order_relaxed) + 1;
}

/* Gives up on one holder that stays, and never on a lock that is only busy. */
static __attribute__((noinline)) bool wait_for_lock(void)
{
    uint64_t awaited = next_release();
    int waits = 0;

    while (this_thread.is_writer || lock.overdue_release != next_release()) {
        struct timespec until = wall_clock_after(WAIT_MICROSECONDS);

        if (pthread_mutex_timedlock(&lock.mutex, &until) == 0)
            return true;
        if (awaited != next_release()) {
            awaited = next_release();
            waits = 0;
        } else if (++waits == MOST_WAITS) {
            lock.overdue_release = awaited;
        }
    }
    return false;
}

void tracer_lock(void)
{
    if (!this_thread.uses_lock && !tracer_is_locked_out()) {
        this_thread.uses_lock = true;
        if (pthread_mutex_trylock(&lock.mutex) == 0 || wait_for_lock())
            return;
        this_thread.uses_lock = false;
    }
    this_thread.lockouts++;
    lock.had_lockout = true;
}

void tracer_unlock(void)
{
    if (tracer_is_locked_out()) {
        this_thread.lockouts--;
        return;
    }
    atomic_store_explicit(&lock.releases, next_release(), memory_order_relaxed);
    pthread_mutex_unlock(&lock.mutex);
    this_thread.uses_lock = false;
}

bool tracer_take_lockout(void)
{
    return atomic_load_explicit(&lock.had_lockout, memory_order_relaxed) &&
           atomic_exchange(&lock.had_lockout, false);
}

bool tracer_wait(pthread_cond_t *condition, uint64_t deadline)
{
    uint64_t now = clock_microseconds();
    int cancel_state;

    if (now >= deadline || tracer_is_locked_out())
        return false;

    struct timespec until = wall_clock_after(deadline - now);

    /* A thread that was cancelled here would take the lock to its grave. */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_cond_timedwait(condition, &lock.mutex, &until);
    pthread_setcancelstate(cancel_state, NULL);
    return true;
}
