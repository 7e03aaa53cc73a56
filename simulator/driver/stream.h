/* Streams, events and stream capture.
 *
 * All work of a process takes a ticket on one timeline and completes in that order, which is one
 * of the schedules that hardware may choose. It completes late, and by rules that use no clock: see
 * timeline_poll. */
#ifndef SIMULATOR_STREAM_H
#define SIMULATOR_STREAM_H

#include <sys/queue.h>

#include "driver/driver.h"

/* Of a stream's attributes, which only come back as they were set. */
enum { STREAM_ATTRIBUTES = 11, ATTRIBUTE_BYTES = 64 };

struct CUstream_st {
    CUcontext context;
    unsigned flags;
    int priority;
    uint64_t id;
    unsigned char attributes[STREAM_ATTRIBUTES][ATTRIBUTE_BYTES];
    uint64_t last_ticket;
    struct capture *capture;
    CUgraphNode last_node;
    LIST_ENTRY(CUstream_st) capture_link;
};

/* Whether the work is complete. Asking often enough makes it so. */
bool timeline_poll(uint64_t ticket);
void timeline_finish(uint64_t ticket);
void timeline_finish_all(void);

/* Turns the null, legacy and per-thread handles into streams, and checks any other. */
CUresult stream_resolve(CUstream *stream);
/* Queues one piece of work. During a capture it becomes a node instead, and is not to be done. */
CUresult stream_submit(CUstream stream, CUgraphNodeType type, CUgraphNode *captured);

/* Each check invalidates the captures that the call would break. */
CUresult capture_check_unsafe_call(void);
CUresult capture_check_context_wait(CUcontext context);
CUresult capture_check_legacy_use(CUstream stream);
CUresult capture_invalidate(struct capture *capture, CUresult reason);

CUresult capture_add_node(CUstream stream, CUgraphNodeType type, CUgraphNode *node);
CUresult capture_join(CUstream stream, struct capture *capture);
void capture_leave(CUstream stream);
uint64_t capture_id(const struct capture *capture);
/* NULL once that capture has ended. */
struct capture *capture_find(uint64_t id);

#endif
