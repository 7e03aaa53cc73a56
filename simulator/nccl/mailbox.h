/* Messages between the ranks of a communicator, through memory that they share on one machine. */
#ifndef SIMULATOR_MAILBOX_H
#define SIMULATOR_MAILBOX_H

#include "abi/nccl.h"
#include "common/services.h"

enum { MOST_RANKS = 64 };

struct mailbox {
    struct shared_mail *shared; /* NULL when no messages pass. */
    int file;                   /* That it is mapped from. */
    int rank, rank_count;
    bool is_alone; /* The other ranks do not run, and are taken to send what this one does. */
    atomic_bool aborted;
};

/* The id names memory of the calling process, which has to live until all ranks have joined. */
ncclResult_t mailbox_create(ncclUniqueId *id);
ncclResult_t mailbox_join(struct mailbox *mailbox, const ncclUniqueId *id);
ncclResult_t mailbox_await_ranks(struct mailbox *mailbox);
void mailbox_leave(struct mailbox *mailbox);

/* False when another rank lives in this process: waiting for it could never end. */
bool mailbox_is_usable(const struct mailbox *mailbox);

/* These fail with ncclRemoteError if they would wait for a process that has ended. A message
 * may be shorter than the room for it. */
ncclResult_t mailbox_send(struct mailbox *mailbox, int peer, const void *message, size_t size);
ncclResult_t mailbox_receive(struct mailbox *mailbox, int peer, void *message, size_t size);
/* Gives every rank what every rank has, in the order of the ranks. */
ncclResult_t mailbox_gather(struct mailbox *mailbox, const void *own, void *all, size_t size);

#endif
