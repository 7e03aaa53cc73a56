/* Programs that leave memory behind, or free it wrongly. */
#include <pthread.h>
#include <signal.h>

#include "tracer/scenario.h"

#define REFUSED(call) REQUIRE((call) != CUDA_SUCCESS)

static void *pin(size_t size)
{
    void *memory;

    CHECK(cuMemAllocHost_v2(&memory, size)); /* mark: pinned */
    return memory;
}

static void leave_each_kind(void)
{
    static char registered[3 * MIB];
    const CUDA_ARRAY_DESCRIPTOR image = {1024, 1024, CU_AD_FORMAT_FLOAT, 1};
    CUdeviceptr address;
    CUarray array;

    CHECK(cuMemAlloc_v2(&address, 64 * MIB));                           /* mark: device */
    CHECK(cuMemAllocManaged(&address, 16 * MIB, CU_MEM_ATTACH_GLOBAL)); /* mark: managed */
    pin(8 * MIB);
    CHECK(cuArrayCreate_v2(&array, &image));                       /* mark: array */
    CHECK(cuMemHostRegister_v2(registered, sizeof registered, 0)); /* mark: registered */
    for (int i = 0; i < 20; i++) {
        CHECK(cuMemAllocAsync(&address, MIB, NULL)); /* mark: pooled */
        if (i >= 2)
            CHECK(cuMemFreeAsync(address, NULL));
    }
}

static void leaks(void)
{
    open_device(0);
    leave_each_kind();
}

/* NVIDIA's runtime does the same as the process exits. */
static void reset(void)
{
    leaks();
    CHECK(cuDevicePrimaryCtxReset_v2(0));
}

static void killed(void)
{
    leaks();
    raise(SIGKILL);
}

static CUdeviceptr freed_last;

static void free_at_exit(void)
{
    CHECK(cuMemFree_v2(freed_last));
}

static void clean(void)
{
    atexit(free_at_exit);
    open_device(0);
    CHECK(cuMemFree_v2(0));
    CHECK(cuMemFreeHost(pin(MIB)));
    freed_last = allocate(MIB);
}

static void load(void)
{
    allocate(5 * MIB); /* mark: load */
}

static void wrapper(void)
{
    open_device(0);
    load();
    for (int i = 0; i < 3; i++)
        allocate(MIB); /* mark: loop */
}

static void two_devices(void)
{
    open_device(0);
    allocate(MIB);
    open_device(1);
    allocate(2 * MIB);
}

static void make_bad_frees(void)
{
    CUdeviceptr twice, inside, pooled;
    void *pinned = pin(MIB);

    CHECK(cuMemAlloc_v2(&twice, 2 * MIB));          /* mark: twice allocated */
    CHECK(cuMemAlloc_v2(&inside, 4 * MIB));         /* mark: inside allocated */
    CHECK(cuMemAllocAsync(&pooled, 3 * MIB, NULL)); /* mark: pooled allocated */
    CHECK(cuMemFree_v2(twice));                     /* mark: first free */
    for (int i = 0; i < 3; i++)
        REFUSED(cuMemFree_v2(twice));           /* mark: double */
    REFUSED(cuMemFree_v2(inside + 256));        /* mark: interior */
    REFUSED(cuMemFree_v2((CUdeviceptr)pinned)); /* mark: pinned as device */
    REFUSED(cuMemFreeHost((void *)pooled));     /* mark: pooled as pinned */
    REFUSED(cuMemFreeAsync(pooled + 8, NULL));  /* mark: pooled interior */
    CHECK(cuMemFreeAsync(pooled, NULL));        /* mark: pooled first free */
    REFUSED(cuMemFreeAsync(pooled, NULL));      /* mark: pooled double */
    REFUSED(cuMemFree_v2((CUdeviceptr)&twice)); /* mark: unknown */
    CHECK(cuMemFree_v2(inside));
    CHECK(cuMemFreeHost(pinned));
}

static void bad_frees(void)
{
    open_device(0);
    make_bad_frees();
}

/* The pointer and the call are right, and the moment is wrong. */
static void during_capture(void)
{
    CUstream stream;
    CUgraph graph;

    open_device(0);

    CUdeviceptr address = allocate(MIB);
    CHECK(cuStreamCreate(&stream, 0));
    CHECK(cuStreamBeginCapture_v2(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    REFUSED(cuMemFree_v2(address));
    cuStreamEndCapture(stream, &graph);
    CHECK(cuMemFree_v2(address));
}

static void churn(unsigned seed, int turns)
{
    for (int i = 0; i < turns; i++)
        CHECK(cuMemFree_v2(allocate(1 + (size_t)rand_r(&seed) % MIB)));
}

/* The faults lie where --max-size drops the events, which it does not do around a peak. */
static void in_the_middle(void)
{
    CUdeviceptr peak;

    open_device(0);
    CHECK(cuMemAllocAsync(&peak, 1024 * MIB, NULL));
    CHECK(cuMemFree_v2(allocate(1024 * MIB)));
    CHECK(cuMemFreeAsync(peak, NULL));
    churn(1, 100000);
    make_bad_frees();
    leave_each_kind();
    CHECK(cuDevicePrimaryCtxReset_v2(0));
    open_device(0);
    churn(2, 100000);
}

static void *free_rightly_and_wrongly(void *context)
{
    CHECK(cuCtxSetCurrent(context));
    for (int i = 0; i < 2000; i++) {
        CUdeviceptr address = allocate(MIB);

        REFUSED(cuMemFreeHost((void *)address));
        CHECK(cuMemFree_v2(address));
    }
    return NULL;
}

static void threads(void)
{
    CUcontext context = open_device(0);
    pthread_t workers[4];

    for (int i = 0; i < 4; i++)
        CHECK(pthread_create(&workers[i], NULL, free_rightly_and_wrongly, context));
    for (int i = 0; i < 4; i++)
        CHECK(pthread_join(workers[i], NULL));
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"leaks", leaks},
        {"reset", reset},
        {"killed", killed},
        {"clean", clean},
        {"wrapper", wrapper},
        {"two_devices", two_devices},
        {"bad_frees", bad_frees},
        {"during_capture", during_capture},
        {"in_the_middle", in_the_middle},
        {"threads", threads},
        {0},
    };

    (void)argc;
    return run_scenario(scenarios, argv);
}
