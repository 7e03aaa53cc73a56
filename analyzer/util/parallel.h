/* Independent tasks on several cores. */
#ifndef VRAMTRACE_UTIL_PARALLEL_H
#define VRAMTRACE_UTIL_PARALLEL_H

#include <stddef.h>

struct task {
    size_t index;
    struct task_queue *queue;
};

typedef void task_function(const struct task *task, void *context);

/* Runs tasks 0 to count - 1, which start in that order, and returns when all have ended. */
void parallel_run(size_t count, task_function *function, void *context);

/* Waits for every earlier task to end, so the parts that follow run one at a time, in order. */
void task_await_turn(const struct task *task);

#endif
