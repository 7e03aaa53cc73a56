#include "nccl/echo.h"

#include <stdlib.h>

struct entry {
    struct echo echo;
    void *sent;
};

static _Thread_local struct entry *entries;
static _Thread_local size_t entry_count;

ncclResult_t echo_add(struct echo echo)
{
    struct entry entry = {echo, echo.from ? zeroed(echo.size) : NULL};
    if (entry.sent)
        services->read_values(entry.sent, (CUdeviceptr)echo.from, echo.size);
    entries = resized(entries, (entry_count + 1) * sizeof *entries);
    entries[entry_count++] = entry;
    return group_is_open() ? ncclSuccess : echo_end_group();
}

/* What went to the same peer comes first, so that an exchange keeps its total. */
static const void *answer_to(const struct entry *asking)
{
    const void *answer = asking->sent;
    for (size_t index = 0; index < entry_count && !asking->sent; index++) {
        const struct echo *other = &entries[index].echo;
        if (entries[index].sent && other->communicator == asking->echo.communicator &&
            other->size == asking->echo.size && (!answer || other->peer == asking->echo.peer))
            answer = entries[index].sent;
    }
    return answer;
}

ncclResult_t echo_end_group(void)
{
    static const unsigned char zeros[LARGEST_MESSAGE];
    CUresult result = CUDA_SUCCESS;
    for (size_t index = 0; index < entry_count && !result; index++)
        result = client_launch(entries[index].echo.stream);
    for (size_t index = 0; index < entry_count && !result; index++) {
        const struct echo *echo = &entries[index].echo;
        const void *answer = echo->to ? answer_to(&entries[index]) : NULL;
        if (echo->to && (answer || !echo->is_broadcast))
            services->write_values((CUdeviceptr)echo->to, answer ? answer : zeros, echo->size);
    }
    while (entry_count)
        free(entries[--entry_count].sent);
    free(entries);
    entries = NULL;
    return from_cuda(result);
}
