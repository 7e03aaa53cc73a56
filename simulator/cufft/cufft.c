/* The sizes are estimates: a plan holds a table as long as its sides, and needs a work area as
 * large as its data. */
#include "abi/cufft.h"

#include "client/client.h"

/* Twice what PyTorch's cache of plans holds. */
enum { MOST_PLANS = 8192 };

static struct plan {
    atomic_bool is_taken;
    bool callers_work_area;
    cudaStream_t stream;
    CUdeviceptr memory;
} plans[MOST_PLANS];

#define PLAN_ENTER(plan, handle)                                                                  \
    REQUIRE((handle) > 0 && (handle) < MOST_PLANS && plans[handle].is_taken, CUFFT_INVALID_PLAN); \
    struct plan *const plan = &plans[handle]

cufftResult cufftGetVersion(int *version)
{
    REQUIRE(version, CUFFT_INVALID_VALUE);
    *version = CUDA_MAJOR == 12 ? 11400 : 12200;
    return CUFFT_SUCCESS;
}

cufftResult cufftCreate(cufftHandle *handle)
{
    REQUIRE(handle, CUFFT_INVALID_VALUE);
    REQUIRE(client_enter() == CUDA_SUCCESS, CUFFT_INTERNAL_ERROR);
    for (*handle = 1; *handle < MOST_PLANS; ++*handle) {
        if (!atomic_exchange(&plans[*handle].is_taken, true))
            return CUFFT_SUCCESS;
    }
    return CUFFT_ALLOC_FAILED;
}

cufftResult cufftDestroy(cufftHandle handle)
{
    PLAN_ENTER(plan, handle);
    driver.cuMemFree(plan->memory);
    plan->callers_work_area = false;
    plan->stream = NULL;
    plan->memory = 0;
    plan->is_taken = false;
    return CUFFT_SUCCESS;
}

cufftResult cufftSetAutoAllocation(cufftHandle handle, int is_automatic)
{
    PLAN_ENTER(plan, handle);
    plan->callers_work_area = !is_automatic;
    return CUFFT_SUCCESS;
}

cufftResult cufftSetWorkArea(cufftHandle handle, UNUSED void *area)
{
    return cufftSetAutoAllocation(handle, false);
}

cufftResult cufftSetStream(cufftHandle handle, cudaStream_t stream)
{
    PLAN_ENTER(plan, handle);
    plan->stream = stream;
    return CUFFT_SUCCESS;
}

#define LAYOUT(side)                                                \
    UNUSED long long *side##_sizes, UNUSED long long side##_stride, \
        UNUSED long long side##_distance, UNUSED cudaDataType side##_type

cufftResult cufftXtMakePlanMany(cufftHandle handle, int rank, long long *sizes, LAYOUT(input),
                                LAYOUT(output), long long batch, size_t *work_size,
                                cudaDataType type)
{
    PLAN_ENTER(plan, handle);
    REQUIRE(rank > 0 && sizes && batch > 0 && work_size && !plan->memory, CUFFT_INVALID_VALUE);
    size_t element =
        2 * (type == CUDA_R_64F || type == CUDA_C_64F ? sizeof(double) : sizeof(float));
    size_t table = 0;
    *work_size = saturating_product((size_t)batch, element);
    for (int side = 0; side < rank; side++) {
        table += (size_t)sizes[side] * element;
        *work_size = saturating_product(*work_size, (size_t)sizes[side]);
    }
    size_t size = table + (plan->callers_work_area ? 0 : smaller(*work_size, SIZE_MAX - table));
    return client_enter() || driver.cuMemAlloc(&plan->memory, size) ? CUFFT_ALLOC_FAILED
                                                                    : CUFFT_SUCCESS;
}

cufftResult cufftXtExec(cufftHandle handle, UNUSED void *input, UNUSED void *output,
                        UNUSED int direction)
{
    PLAN_ENTER(plan, handle);
    REQUIRE(plan->memory, CUFFT_INVALID_PLAN);
    return client_launch(plan->stream) ? CUFFT_EXEC_FAILED : CUFFT_SUCCESS;
}
