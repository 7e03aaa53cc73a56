/* Takes events from the program's threads, and queues them in chunks for the writer's thread. */
#ifndef VRAMTRACE_WRITER_RECORDER_H
#define VRAMTRACE_WRITER_RECORDER_H

#include "writer/chunk.h"

/* Creates the trace, the first time. Until then events only gather in memory, so that a process
 * that never uses a GPU leaves no file. */
void recorder_start(void);
bool recorder_started(void);

/* The tracer's lock. Releasing it is where a thread waits for a writer that has fallen behind. */
void recorder_lock(void);
void recorder_unlock(void);

/* Adds the time and the thread to the event, and records it. The caller holds the lock. */
void record_locked(struct vrt_record *event);
void record(struct vrt_record *event);

/* Tells the user, once, of something that the trace lacks. */
__attribute__((format(printf, 1, 2))) void record_note(const char *format, ...);

void recorder_count_launch(void);

/* Called before an OOM's events, so that a size limit can keep its state and little else. */
void recorder_expect_oom(void);

/* Returns when all that was recorded is in the file, or the writer has had its time. */
void recorder_flush(void);

/* For the writer's thread. */

struct batch {
    struct chunk *chunks;
    uint64_t ticket;
    bool is_last; /* The process is exiting. */
};

/* Waits until there is work or the interval has passed. Acknowledges the batch that it is given. */
void recorder_next_batch(struct batch *batch, bool wants_checkpoint);

/* The writer has no standard error, so the program's next event prints this for it. */
void recorder_report_write_error(int error);

#endif
