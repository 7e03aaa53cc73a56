#include "nccl/passing.h"

#include <stdlib.h>
#include <string.h>

size_t passing_limit(ncclDataType_t type)
{
    return type == ncclUint8 || type == ncclInt8 ? LARGEST_KEPT_INDICES : LARGEST_KEPT_COPY;
}

ncclResult_t passing_launch(cudaStream_t stream, void *to, size_t size)
{
    static char kernel;
    size_t no_bytes = 0;
    void *no_arguments[] = {(void *)EXTRA_BUFFER, &kernel, (void *)EXTRA_SIZE, &no_bytes, NULL};
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    TRY(from_cuda(client_enter()));
    TRY(from_cuda(driver.cuLaunchKernel((CUfunction)&kernel, 1, 1, 1, 1, 1, 1, 0, stream, NULL,
                                        no_arguments)));
    driver.cuStreamIsCapturing(stream, &capture);
    if (to)
        services->lose_values((CUdeviceptr)to, size, capture);
    return ncclSuccess;
}

/* A message is its basis, and then its values unless they are unknown. */
ncclResult_t passing_send(struct mailbox *mailbox, int peer, const void *from, size_t size)
{
    unsigned char *message = resized(NULL, 1 + size);
    *message = services->read_values(message + 1, (CUdeviceptr)from, size);
    ncclResult_t result =
        mailbox_send(mailbox, peer, message, *message == BASIS_UNKNOWN ? 1 : 1 + size);
    free(message);
    return result;
}

ncclResult_t passing_receive(struct mailbox *mailbox, int peer, void *values, size_t size,
                             enum basis *basis)
{
    unsigned char *message = zeroed(1 + size);
    ncclResult_t result = mailbox_receive(mailbox, peer, message, 1 + size);
    *basis = *message;
    if (*basis != BASIS_UNKNOWN)
        memcpy(values, message + 1, size);
    free(message);
    return result;
}
