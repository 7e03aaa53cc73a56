#include "util/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "util/figure.h"
#include "util/memory.h"

/* Each holds a whole process's model, and a login node's hundred cores are not ours alone. */
#define MOST_THREADS 8

struct task_queue {
    task_function *function;
    void *context;
    size_t count;
    atomic_size_t next;

    pthread_mutex_t lock; /* Guards the rest. */
    pthread_cond_t advanced;
    bool *has_ended;
    size_t turn; /* The first task that has not ended. */
};

void task_await_turn(const struct task *task)
{
    struct task_queue *queue = task->queue;

    pthread_mutex_lock(&queue->lock);
    while (queue->turn < task->index)
        pthread_cond_wait(&queue->advanced, &queue->lock);
    pthread_mutex_unlock(&queue->lock);
}

static void *run_tasks(void *argument)
{
    struct task_queue *queue = argument;

    for (size_t index; (index = queue->next++) < queue->count;) {
        queue->function(&(struct task){index, queue}, queue->context);
        pthread_mutex_lock(&queue->lock);
        queue->has_ended[index] = true;
        while (queue->turn < queue->count && queue->has_ended[queue->turn])
            queue->turn++;
        pthread_cond_broadcast(&queue->advanced);
        pthread_mutex_unlock(&queue->lock);
    }
    return NULL;
}

static int64_t usable_cores(void)
{
    cpu_set_t cores;

    /* The call fails where there are more cores than the set can hold. */
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : MOST_THREADS;
}

void parallel_run(size_t count, task_function *function, void *context)
{
    struct task_queue queue = {
        .function = function,
        .context = context,
        .count = count,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .advanced = PTHREAD_COND_INITIALIZER,
        .has_ended = memory_zeroed(count, sizeof(bool)),
    };
    const int64_t wanted = smaller(smaller(usable_cores(), MOST_THREADS), (int64_t)count) - 1;
    pthread_t helpers[MOST_THREADS];
    int64_t started = 0;

    /* This thread works too, so the tasks get done even if no other can be started. */
    while (started < wanted && pthread_create(&helpers[started], NULL, run_tasks, &queue) == 0)
        started++;
    run_tasks(&queue);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
    free(queue.has_ended);
}
