/* A graph's operations allocate on the framework's own threads, which have no Python frames.
 * Reading another thread's frames would race with it, so a thread captures its own stack before it
 * waits for a graph. Nothing ties an executor's thread to the graph that it works for. It therefore
 * takes a stack over only while all the waiting threads have the same one. */
#include "pools/bfc/bfc.h"
#include "stack/python_stack.h"
#include "stack/stack.h"
#include "support/lock.h"
#include "support/table.h"

static PER_PROCESS struct table waiters_by_stack;

uint32_t bfc_begin_waiting(void)
{
    KEEP_ERRNO;
    uint32_t stack = stack_capture_if_recording();

    if (!stack)
        return 0;
    tracer_lock();

    uint64_t *waiters = table_add(&waiters_by_stack, stack, sizeof *waiters);
    if (waiters)
        ++*waiters;
    tracer_unlock();
    return waiters ? stack : 0;
}

void bfc_end_waiting(const uint32_t *stack)
{
    if (!*stack)
        return;
    tracer_lock();

    uint64_t *waiters = table_find(&waiters_by_stack, *stack);
    if (waiters && --*waiters == 0)
        table_remove(&waiters_by_stack, waiters);
    tracer_unlock();
}

uint32_t bfc_capture_stack(void)
{
    struct python_frame innermost;
    uint32_t before = this_thread.inherited_stack;

    if (python_stack_walk(&innermost, 1))
        return stack_capture();
    tracer_lock();

    const void *only = waiters_by_stack.count == 1 ? table_next(&waiters_by_stack, NULL) : NULL;
    if (only)
        this_thread.inherited_stack = (uint32_t)table_key_of(only);
    tracer_unlock();

    uint32_t stack = stack_capture();
    this_thread.inherited_stack = before;
    return stack;
}
