/* Sixteen threads allocate and free at once, and free one another's memory. */
#include <pthread.h>
#include <stdatomic.h>

#include "scenario.h"

#define THREADS 16
#define ROUNDS 300

static _Atomic CUdeviceptr handed_over;

static void *work(void *context)
{
    const CUmemAllocationProp properties = {CU_MEM_ALLOCATION_TYPE_PINNED,
                                            .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
    CUmemGenericAllocationHandle handle;
    CUdeviceptr address;

    CHECK(cuCtxSetCurrent(context));
    for (int round = 0; round < ROUNDS; round++) {
        vramtrace_range_push("round");
        address = atomic_exchange(&handed_over, allocate(2 * MIB));
        if (address)
            CHECK(cuMemFree_v2(address));
        CHECK(cuMemAllocAsync(&address, MIB, NULL));
        CHECK(cuMemFreeAsync(address, NULL));
        CHECK(cuMemCreate(&handle, 2 * MIB, &properties, 0));
        CHECK(cuMemRelease(handle));
        CHECK(cuStreamSynchronize(NULL));
        vramtrace_range_pop();
    }
    return NULL;
}

int main(void)
{
    CUcontext context = open_device(0);
    pthread_t threads[THREADS];

    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, work, context));
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(threads[i], NULL));
    CHECK(cuMemFree_v2(handed_over));
    printf("{\"threads\": %d, \"rounds\": %d}\n", THREADS, ROUNDS);
    return 0;
}
