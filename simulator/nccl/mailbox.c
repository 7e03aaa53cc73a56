#include "nccl/mailbox.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { QUEUE_LENGTH = 32, POLL_MICROSECONDS = 100, POLLS_PER_CHECK = 1000 };
enum { SHORT_MESSAGE = 4000 };

/* A long one lies in the file, after the part that is mapped, until it has been read. */
struct message {
    size_t size;
    off_t offset;
    unsigned char bytes[SHORT_MESSAGE];
};

struct queue {
    _Atomic uint64_t sent, received;
    struct message messages[QUEUE_LENGTH];
};

/* Only the pages that carry messages are ever touched. */
struct shared_mail {
    _Atomic uint64_t joined, long_bytes;
    atomic_int pids[MOST_RANKS];
    struct queue queues[MOST_RANKS][MOST_RANKS];
};

ncclResult_t mailbox_create(ncclUniqueId *id)
{
    int file = memfd_create("simulated-nccl", MFD_CLOEXEC);
    REQUIRE(file >= 0 && ftruncate(file, sizeof(struct shared_mail)) == 0, ncclSystemError);
    memset(id, 0, sizeof *id);
    snprintf(id->internal, sizeof id->internal, "/proc/%d/fd/%d", getpid(), file);
    return ncclSuccess;
}

ncclResult_t mailbox_join(struct mailbox *mailbox, const ncclUniqueId *id)
{
    struct stat status;
    REQUIRE(memchr(id->internal, '\0', sizeof id->internal), ncclInvalidArgument);
    int file = open(id->internal, O_RDWR | O_CLOEXEC);
    void *mapping = MAP_FAILED;
    if (file >= 0 && fstat(file, &status) == 0 &&
        (size_t)status.st_size >= sizeof(struct shared_mail))
        mapping =
            mmap(NULL, sizeof(struct shared_mail), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (mapping == MAP_FAILED) {
        if (file >= 0)
            close(file);
        complain("the simulated NCCL cannot reach the rank that made the communicator; run all "
                 "ranks on one machine");
        return ncclSystemError;
    }
    mailbox->shared = mapping;
    mailbox->file = file;
    mailbox->shared->pids[mailbox->rank] = getpid();
    mailbox->shared->joined++;
    return ncclSuccess;
}

void mailbox_leave(struct mailbox *mailbox)
{
    if (!mailbox->shared)
        return;
    munmap(mailbox->shared, sizeof *mailbox->shared);
    close(mailbox->file);
}

bool mailbox_is_usable(const struct mailbox *mailbox)
{
    for (int rank = 0; mailbox->shared && rank < mailbox->rank_count; rank++) {
        if (rank != mailbox->rank &&
            mailbox->shared->pids[rank] == mailbox->shared->pids[mailbox->rank])
            return false;
    }
    return mailbox->shared;
}

/* A process that has ended has no program, even before its parent has collected it. */
static bool has_ended(int pid)
{
    char path[32], target[1];
    snprintf(path, sizeof path, "/proc/%d/exe", pid);
    return pid && readlink(path, target, sizeof target) < 0 && errno != EACCES;
}

/* Waits until the peer has brought the counter to `wanted`. */
static ncclResult_t await(struct mailbox *mailbox, int peer, _Atomic uint64_t *counter,
                          uint64_t wanted)
{
    for (unsigned polls = 1; *counter < wanted; polls++) {
        if (mailbox->aborted ||
            (polls % POLLS_PER_CHECK == 0 && has_ended(mailbox->shared->pids[peer])))
            return *counter < wanted ? ncclRemoteError : ncclSuccess;
        usleep(POLL_MICROSECONDS * (polls < POLLS_PER_CHECK ? 1 : 10));
    }
    return ncclSuccess;
}

ncclResult_t mailbox_await_ranks(struct mailbox *mailbox)
{
    return await(mailbox, 0, &mailbox->shared->joined, (uint64_t)mailbox->rank_count);
}

static size_t in_pages(size_t size)
{
    return round_up(size, (size_t)getpagesize());
}

ncclResult_t mailbox_send(struct mailbox *mailbox, int peer, const void *message, size_t size)
{
    struct queue *queue = &mailbox->shared->queues[mailbox->rank][peer];
    if (queue->sent >= QUEUE_LENGTH)
        TRY(await(mailbox, peer, &queue->received, queue->sent - QUEUE_LENGTH + 1));
    struct message *slot = &queue->messages[queue->sent % QUEUE_LENGTH];
    slot->size = size;
    if (size <= SHORT_MESSAGE) {
        memcpy(slot->bytes, message, size);
    } else {
        slot->offset = (off_t)(in_pages(sizeof *mailbox->shared) +
                               atomic_fetch_add(&mailbox->shared->long_bytes, in_pages(size)));
        REQUIRE(pwrite(mailbox->file, message, size, slot->offset) == (ssize_t)size,
                ncclSystemError);
    }
    queue->sent++;
    return ncclSuccess;
}

ncclResult_t mailbox_receive(struct mailbox *mailbox, int peer, void *message, size_t size)
{
    struct queue *queue = &mailbox->shared->queues[peer][mailbox->rank];
    TRY(await(mailbox, peer, &queue->sent, queue->received + 1));
    const struct message *slot = &queue->messages[queue->received % QUEUE_LENGTH];
    size = smaller(size, slot->size);
    if (slot->size <= SHORT_MESSAGE) {
        memcpy(message, slot->bytes, size);
    } else {
        REQUIRE(pread(mailbox->file, message, size, slot->offset) == (ssize_t)size,
                ncclSystemError);
        fallocate(mailbox->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, slot->offset,
                  (off_t)in_pages(slot->size));
    }
    queue->received++;
    return ncclSuccess;
}

ncclResult_t mailbox_gather(struct mailbox *mailbox, const void *own, void *all, size_t size)
{
    for (int peer = 0; peer < mailbox->rank_count; peer++)
        TRY(mailbox_send(mailbox, peer, own, size));
    for (int peer = 0; peer < mailbox->rank_count; peer++)
        TRY(mailbox_receive(mailbox, peer, (char *)all + peer * size, size));
    return ncclSuccess;
}
