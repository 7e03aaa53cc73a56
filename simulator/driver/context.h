#ifndef SIMULATOR_CONTEXT_H
#define SIMULATOR_CONTEXT_H

#include "driver/memory.h"
#include "driver/stream.h"

enum { LIMIT_COUNT = CU_LIMIT_PERSISTING_L2_CACHE_SIZE + 1 };

struct CUarray_st {
    CUcontext context;
    size_t size;
    CUDA_ARRAY3D_DESCRIPTOR shape;
    LIST_ENTRY(CUarray_st) link;
};

/* Never freed, since other threads may still have it current. */
struct CUctx_st {
    CUdevice device;
    unsigned flags;
    bool active;
    unsigned users;
    uint32_t peers;
    CUfunc_cache cache_preference;
    CUsharedconfig shared_banks;
    size_t limits[LIMIT_COUNT];
    struct budget memory;
    struct CUstream_st legacy_stream;
    LIST_HEAD(, region) regions;
    LIST_HEAD(, CUarray_st) arrays;
};

CUresult context_current(CUcontext *context);

/* DRIVER_ENTER for a call that needs a current context. */
#define CONTEXT_ENTER(context) \
    DRIVER_ENTER();            \
    CUcontext context;         \
    TRY(context_current(&(context)))

CUresult context_charge(CUcontext context, size_t size);
void context_refund(CUcontext context, size_t size);

#endif
