/* The sizes are estimates: a plan holds a table as long as its sides, and needs a work area as
 * large as its data. */
#include "abi/cufft.h"

#include "client/routine.h"

enum { VERSION = CUDA_MAJOR == 12 ? 110400 : 120200 };

/* Twice what PyTorch's cache of plans holds. */
enum { MOST_PLANS = 8192 };

enum { MOST_RANK = 3 };

static struct plan {
    atomic_bool is_taken;
    bool callers_work_area;
    cudaStream_t stream;
    CUdeviceptr memory;
    size_t table_bytes, work_bytes;
} plans[MOST_PLANS];

#define PLAN_ENTER(plan, handle)                                                                  \
    REQUIRE((handle) > 0 && (handle) < MOST_PLANS && plans[handle].is_taken, CUFFT_INVALID_PLAN); \
    struct plan *const plan = &plans[handle]

cufftResult cufftGetVersion(int *version)
{
    REQUIRE(version, CUFFT_INVALID_VALUE);
    *version = short_version(VERSION);
    return CUFFT_SUCCESS;
}

cufftResult cufftGetProperty(libraryPropertyType part, int *value)
{
    return version_property(VERSION, part, value) ? CUFFT_SUCCESS : CUFFT_INVALID_VALUE;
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
    plan->work_bytes = 0;
    plan->is_taken = false;
    return CUFFT_SUCCESS;
}

cufftResult cufftSetAutoAllocation(cufftHandle handle, int is_automatic)
{
    PLAN_ENTER(plan, handle);
    plan->callers_work_area = !is_automatic;
    return CUFFT_SUCCESS;
}

static cufftResult allocate(struct plan *plan)
{
    size_t work_bytes = plan->callers_work_area ? 0 : plan->work_bytes;
    size_t size = plan->table_bytes + smaller(work_bytes, SIZE_MAX - plan->table_bytes);
    return client_enter() || driver.cuMemAlloc(&plan->memory, size) ? CUFFT_ALLOC_FAILED
                                                                    : CUFFT_SUCCESS;
}

/* A plan that has a work area of its own gives that back. */
cufftResult cufftSetWorkArea(cufftHandle handle, UNUSED void *area)
{
    PLAN_ENTER(plan, handle);
    bool has_its_own = plan->memory && !plan->callers_work_area;
    plan->callers_work_area = true;
    if (!has_its_own)
        return CUFFT_SUCCESS;
    driver.cuMemFree(plan->memory);
    plan->memory = 0;
    return allocate(plan);
}

cufftResult cufftSetStream(cufftHandle handle, cudaStream_t stream)
{
    PLAN_ENTER(plan, handle);
    plan->stream = stream;
    return CUFFT_SUCCESS;
}

cufftResult cufftGetSize(cufftHandle handle, size_t *work_size)
{
    PLAN_ENTER(plan, handle);
    REQUIRE(work_size, CUFFT_INVALID_VALUE);
    *work_size = plan->work_bytes;
    return CUFFT_SUCCESS;
}

struct transform {
    int rank;
    long long sides[MOST_RANK];
    long long batch;
    bool is_double;
};

static cufftResult measure(struct transform transform, size_t *table_bytes, size_t *work_bytes)
{
    REQUIRE(transform.rank > 0 && transform.rank <= MOST_RANK && transform.batch > 0 && work_bytes,
            CUFFT_INVALID_VALUE);
    size_t element = 2 * (transform.is_double ? sizeof(double) : sizeof(float));
    *table_bytes = 0;
    *work_bytes = saturating_product((size_t)transform.batch, element);
    for (int side = 0; side < transform.rank; side++) {
        REQUIRE(transform.sides[side] > 0, CUFFT_INVALID_SIZE);
        *table_bytes += (size_t)transform.sides[side] * element;
        *work_bytes = saturating_product(*work_bytes, (size_t)transform.sides[side]);
    }
    return CUFFT_SUCCESS;
}

static cufftResult estimate(struct transform transform, size_t *work_size)
{
    size_t table_bytes;
    return measure(transform, &table_bytes, work_size);
}

static cufftResult make_plan(cufftHandle handle, struct transform transform, size_t *work_size)
{
    PLAN_ENTER(plan, handle);
    REQUIRE(!plan->memory, CUFFT_INVALID_VALUE);
    TRY(measure(transform, &plan->table_bytes, &plan->work_bytes));
    note_estimate("cuFFT", plan->work_bytes);
    if (work_size)
        *work_size = plan->work_bytes;
    return allocate(plan);
}

static cufftResult new_plan(cufftHandle *handle, struct transform transform)
{
    TRY(cufftCreate(handle));
    cufftResult result = make_plan(*handle, transform, NULL);
    if (result)
        cufftDestroy(*handle);
    return result;
}

#define IS_DOUBLE(type) ((type) == CUFFT_Z2Z || (type) == CUFFT_D2Z || (type) == CUFFT_Z2D)
#define SIDE(index) (sides && rank > (index) ? sides[index] : 0)
#define MANY(is_double) ((struct transform){rank, {SIDE(0), SIDE(1), SIDE(2)}, batch, is_double})

/* NOLINTBEGIN(bugprone-macro-parentheses): an argument is a type. */
#define LAYOUT(side, size) \
    UNUSED size *side##_sizes, UNUSED size side##_stride, UNUSED size side##_distance
#define MANY_PARAMETERS(size) \
    int rank, size *sides, LAYOUT(input, size), LAYOUT(output, size), cufftType type, size batch
/* NOLINTEND(bugprone-macro-parentheses) */

/* Each way to describe a transform comes in these calls. */
#define SIZE_AND_MAKE(suffix, transform, ...)                                                   \
    cufftResult cufftGetSize##suffix(UNUSED cufftHandle handle, __VA_ARGS__, size_t *work_size) \
    {                                                                                           \
        return estimate(transform, work_size);                                                  \
    }                                                                                           \
    cufftResult cufftMakePlan##suffix(cufftHandle handle, __VA_ARGS__, size_t *work_size)       \
    {                                                                                           \
        return make_plan(handle, transform, work_size);                                         \
    }

#define PLANS(suffix, transform, ...)                                 \
    SIZE_AND_MAKE(suffix, transform, __VA_ARGS__)                     \
    cufftResult cufftEstimate##suffix(__VA_ARGS__, size_t *work_size) \
    {                                                                 \
        return estimate(transform, work_size);                        \
    }                                                                 \
    cufftResult cufftPlan##suffix(cufftHandle *handle, __VA_ARGS__)   \
    {                                                                 \
        return new_plan(handle, transform);                           \
    }

PLANS(1d, ((struct transform){1, {x}, batch, IS_DOUBLE(type)}), int x, cufftType type, int batch)
PLANS(2d, ((struct transform){2, {x, y}, 1, IS_DOUBLE(type)}), int x, int y, cufftType type)
PLANS(3d, ((struct transform){3, {x, y, z}, 1, IS_DOUBLE(type)}), int x, int y, int z,
      cufftType type)
PLANS(Many, MANY(IS_DOUBLE(type)), MANY_PARAMETERS(int))
SIZE_AND_MAKE(Many64, MANY(IS_DOUBLE(type)), MANY_PARAMETERS(long long))

#define TYPED_PARAMETERS                                                                  \
    int rank, long long *sides, LAYOUT(input, long long), UNUSED cudaDataType input_type, \
        LAYOUT(output, long long), UNUSED cudaDataType output_type, long long batch,      \
        size_t *work_size, cudaDataType type

cufftResult cufftXtGetSizeMany(UNUSED cufftHandle handle, TYPED_PARAMETERS)
{
    return estimate(MANY(type == CUDA_R_64F || type == CUDA_C_64F), work_size);
}

cufftResult cufftXtMakePlanMany(cufftHandle handle, TYPED_PARAMETERS)
{
    return make_plan(handle, MANY(type == CUDA_R_64F || type == CUDA_C_64F), work_size);
}

static cufftResult execute(cufftHandle handle)
{
    PLAN_ENTER(plan, handle);
    REQUIRE(plan->memory, CUFFT_INVALID_PLAN);
    return client_launch(plan->stream) ? CUFFT_EXEC_FAILED : CUFFT_SUCCESS;
}

/* The caller cleans up the arguments, so these need not declare the data. */
#define EXECUTE(name)                     \
    cufftResult name(cufftHandle handle); \
    cufftResult name(cufftHandle handle)  \
    {                                     \
        return execute(handle);           \
    }

EXECUTE(cufftExecC2C)
EXECUTE(cufftExecR2C)
EXECUTE(cufftExecC2R)
EXECUTE(cufftExecZ2Z)
EXECUTE(cufftExecD2Z)
EXECUTE(cufftExecZ2D)
EXECUTE(cufftXtExec)
