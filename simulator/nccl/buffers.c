#include "nccl/buffers.h"

#include <pthread.h>

#include "nccl/communicator.h"

/* An estimate of where NCCL's model of its own speed turns from the ring to the switch. */
#define SMALLEST_SWITCHED_BYTES MIB

static CUresult current_device(CUdevice *device)
{
    TRY(client_enter());
    return driver.cuCtxGetDevice(device, NULL);
}

/* NCCL allocates through the virtual-memory calls, and keeps only the address. */
static CUresult allocate(CUdeviceptr *address, size_t size, CUdevice device)
{
    CUmemGenericAllocationHandle handle;
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                      .location = {CU_MEM_LOCATION_TYPE_DEVICE, device}};
    CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    TRY(driver.cuMemCreate(&handle, size, &properties, 0));
    CUresult result = driver.cuMemAddressReserve(address, size, GRANULARITY, 0, 0);
    if (result) {
        driver.cuMemRelease(handle);
        return result;
    }
    TRY(driver.cuMemMap(*address, size, 0, handle, 0));
    return driver.cuMemSetAccess(*address, size, &access, 1);
}

static CUresult release(void *pointer)
{
    CUmemGenericAllocationHandle handle;
    CUdeviceptr address = (CUdeviceptr)pointer;
    size_t size;
    TRY(client_initialize());
    TRY(driver.cuMemRetainAllocationHandle(&handle, pointer));
    TRY(driver.cuMemRelease(handle));
    TRY(driver.cuMemGetAddressRange(NULL, &size, address));
    TRY(driver.cuMemUnmap(address, size));
    TRY(driver.cuMemRelease(handle));
    return driver.cuMemAddressFree(address, size);
}

static CUresult hold(void **pointer, size_t size, CUdevice device)
{
    if (*pointer || !size)
        return CUDA_SUCCESS;
    return allocate((CUdeviceptr *)pointer, round_up(size, GRANULARITY), device);
}

ncclResult_t ncclMemAlloc(void **pointer, size_t size)
{
    CUdevice device;
    REQUIRE_ARGUMENT(pointer);
    *pointer = NULL;
    return from_cuda(current_device(&device) ?: hold(pointer, size, device));
}

ncclResult_t ncclMemFree(void *pointer)
{
    return pointer ? from_cuda(release(pointer)) : ncclSuccess;
}

static CUresult hold_part(struct buffers *buffers, enum part part)
{
    return hold(&buffers->parts[part], buffers->plan.parts[part], buffers->device);
}

/* An array stands for the code, so that each context pays once, and the tracer sees no request. */
static CUresult load_kernels(size_t bytes)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static CUlibrary library;
    char ptx[128];
    CUdeviceptr address;
    snprintf(ptx, sizeof ptx, ".version 8.0\n.global .align 8 .b8 code[%zu];\n", bytes);
    pthread_mutex_lock(&lock);
    CUresult result = library
                          ? CUDA_SUCCESS
                          : driver.cuLibraryLoadData(&library, ptx, NULL, NULL, 0, NULL, NULL, 0);
    pthread_mutex_unlock(&lock);
    return result ?: driver.cuLibraryGetGlobal(&address, NULL, library, "code");
}

/* The first launch makes the driver enlarge the stack of every thread that the card can hold. */
static CUresult prepare_launch(struct buffers *buffers)
{
    CUcontext original;
    size_t frame;
    if (buffers->has_launched)
        return CUDA_SUCCESS;
    TRY(driver.cuCtxGetCurrent(&original));
    TRY(driver.cuCtxSetCurrent(buffers->context));
    CUresult result =
        driver.cuCtxGetLimit(&frame, CU_LIMIT_STACK_SIZE)
            ?: driver.cuCtxSetLimit(CU_LIMIT_STACK_SIZE, larger(frame, buffers->plan.frame_bytes));
    driver.cuCtxSetCurrent(original);
    buffers->has_launched = result == CUDA_SUCCESS;
    return result;
}

CUresult buffers_start(struct buffers *buffers, int rank, int rank_count)
{
    struct card_view card;
    TRY(current_device(&buffers->device));
    TRY(driver.cuCtxGetCurrent(&buffers->context));
    services->view_card(0, &card);
    buffers->plan = plan_for(card.profile, services->card_count(), rank, rank_count);
    buffers->rank = rank;
    for (enum part part = 0; part < PART_COUNT; part++) {
        if (part == PART_CHANNELS || buffers->plan.connects_at_once)
            TRY(hold_part(buffers, part));
    }
    return load_kernels(buffers->plan.code_bytes);
}

static void let_go(void **pointer)
{
    ncclMemFree(*pointer);
    *pointer = NULL;
}

void buffers_free(struct buffers *buffers)
{
    for (enum part part = 0; part < PART_COUNT; part++)
        let_go(&buffers->parts[part]);
    for (size_t peer = 0; peer < COUNT_OF(buffers->peers); peer++) {
        let_go(&buffers->peers[peer][SENDING]);
        let_go(&buffers->peers[peer][RECEIVING]);
    }
}

CUresult buffers_for_ring(struct buffers *buffers)
{
    return hold_part(buffers, PART_RING) ?: prepare_launch(buffers);
}

CUresult buffers_for_all_reduce(struct buffers *buffers, size_t size)
{
    if (size >= SMALLEST_SWITCHED_BYTES)
        TRY(hold_part(buffers, PART_SWITCH));
    return hold_part(buffers, PART_TREE) ?: buffers_for_ring(buffers);
}

CUresult buffers_for_peer(struct buffers *buffers, int peer, enum direction direction)
{
    const int ranks = buffers->plan.machine_ranks;
    if (peer / ranks != buffers->rank / ranks)
        TRY(hold_part(buffers, PART_NETWORK));
    else if (peer != buffers->rank)
        TRY(hold(&buffers->peers[peer % ranks][direction], buffers->plan.each_peer[direction],
                 buffers->device));
    return prepare_launch(buffers);
}
