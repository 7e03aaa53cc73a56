#ifndef SIMULATOR_POOL_H
#define SIMULATOR_POOL_H

#include "driver/memory.h"

struct CUmemPoolHandle_st {
    CUmemPoolProps properties;
    struct budget budget;
    uint64_t release_threshold;
    int reuse_policies[CU_MEMPOOL_ATTR_RELEASE_THRESHOLD];
    bool is_default;
    bool is_imported;
    bool destroyed;
    LIST_ENTRY(CUmemPoolHandle_st) link;
};

CUresult pool_check(CUmemoryPool pool);

#endif
