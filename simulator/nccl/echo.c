#include "nccl/echo.h"

#include <stdlib.h>

#include "nccl/passing.h"

struct entry {
    struct echo echo;
    void *sent;
    enum basis basis;
};

static _Thread_local struct entry *entries;
static _Thread_local size_t entry_count;

ncclResult_t echo_add(struct echo echo)
{
    struct entry entry = {echo, echo.from ? zeroed(echo.size) : NULL, BASIS_UNKNOWN};
    if (entry.sent)
        entry.basis = services->read_values(entry.sent, (CUdeviceptr)echo.from, echo.size);
    entries = resized(entries, (entry_count + 1) * sizeof *entries);
    entries[entry_count++] = entry;
    return group_is_open() ? ncclSuccess : echo_end_group();
}

/* What went to the same peer comes first, so that an exchange keeps its total. */
static const struct entry *answer_to(const struct entry *asking)
{
    const struct entry *answer = asking->sent ? asking : NULL;
    for (size_t index = 0; index < entry_count && !asking->sent; index++) {
        const struct echo *other = &entries[index].echo;
        if (entries[index].sent && other->communicator == asking->echo.communicator &&
            other->size == asking->echo.size && (!answer || other->peer == asking->echo.peer))
            answer = &entries[index];
    }
    return answer;
}

ncclResult_t echo_end_group(void)
{
    ncclResult_t result = ncclSuccess;
    for (size_t index = 0; index < entry_count && !result; index++)
        result = passing_launch(entries[index].echo.stream, NULL, 0);
    for (size_t index = 0; index < entry_count && !result; index++) {
        const struct echo *echo = &entries[index].echo;
        const struct entry *answer = echo->to ? answer_to(&entries[index]) : NULL;
        if (answer)
            services->write_values((CUdeviceptr)echo->to, answer->sent, echo->size, answer->basis);
        else if (echo->to && !echo->is_broadcast)
            services->lose_values((CUdeviceptr)echo->to, echo->size, false);
    }
    while (entry_count)
        free(entries[--entry_count].sent);
    free(entries);
    entries = NULL;
    return result;
}
