/* The one lock, which guards every table and buffer. It is never held across a call into the
 * driver, the loader or a framework, because those have locks of their own and may block.
 *
 * A signal handler can interrupt its holder and never return: it calls exit, whose handlers free
 * memory and join threads, or it jumps away. Waiting would then hang the program, so a thread is
 * locked out instead. It runs the same code as if memory had run out: tables are empty and take
 * nothing, definitions get id 0, and events are not recorded. */
#ifndef VRAMTRACE_SUPPORT_LOCK_H
#define VRAMTRACE_SUPPORT_LOCK_H

#include "support/process.h"

void tracer_lock(void);
void tracer_unlock(void);

/* Between those two, whether the thread has to do without the lock. */
static inline bool tracer_is_locked_out(void)
{
    return __builtin_expect(this_thread.lockouts != 0, 0);
}

/* Whether any thread has been locked out since the last call. */
bool tracer_take_lockout(void);

/* Waits with the lock held. Returns false once the deadline, a clock_microseconds(), has passed. */
bool tracer_wait(pthread_cond_t *condition, uint64_t deadline);

#endif
