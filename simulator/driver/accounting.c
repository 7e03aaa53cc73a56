#include "driver/card.h"
#include "driver/context.h"

static bool try_charge(CUdevice device, size_t bytes)
{
    return device == NO_DEVICE || bytes == 0 || card_charge(device_card(device), bytes);
}

/* Before it refuses a request, the driver takes back what this process's pools are not using. */
static void reclaim(CUdevice device)
{
    pools_release_idle(device);
    physical_release_orphans();
}

CUresult device_charge(CUdevice device, size_t bytes)
{
    if (try_charge(device, bytes))
        return CUDA_SUCCESS;
    reclaim(device);
    return try_charge(device, bytes) ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

void device_refund(CUdevice device, size_t bytes)
{
    if (device != NO_DEVICE)
        card_refund(device_card(device), bytes);
}

static bool try_reserve(struct budget *budget, uint64_t used)
{
    uint64_t reserved = larger(budget->reserved, round_up(used, budget->granule));
    if (!try_charge(budget->device, reserved - budget->reserved))
        return false;
    budget->reserved = reserved;
    budget->reserved_high = larger(budget->reserved_high, reserved);
    return true;
}

CUresult budget_reserve(struct budget *budget, size_t bytes)
{
    REQUIRE(bytes <= UINT64_MAX - budget->used, CUDA_ERROR_OUT_OF_MEMORY);
    if (try_reserve(budget, budget->used + bytes))
        return CUDA_SUCCESS;
    reclaim(budget->device);
    return try_reserve(budget, budget->used + bytes) ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult budget_take(struct budget *budget, size_t bytes)
{
    TRY(budget_reserve(budget, bytes));
    budget->used += bytes;
    budget->used_high = larger(budget->used_high, budget->used);
    return CUDA_SUCCESS;
}

CUresult budget_reset_high_mark(struct budget *budget, bool of_used, const void *zero)
{
    REQUIRE_VALUE(zero && *(const cuuint64_t *)zero == 0);
    if (of_used)
        budget->used_high = budget->used;
    else
        budget->reserved_high = budget->reserved;
    return CUDA_SUCCESS;
}

void budget_trim(struct budget *budget, uint64_t keep)
{
    uint64_t kept = round_up(larger(budget->used, keep), budget->granule);
    if (kept < budget->reserved) {
        device_refund(budget->device, budget->reserved - kept);
        budget->reserved = kept;
    }
}

CUresult cuMemGetInfo_v2(size_t *free_bytes, size_t *total_bytes)
{
    CONTEXT_ENTER(context);
    struct card_view view;
    physical_release_orphans();
    card_describe(device_card(context->device), &view);
    if (free_bytes)
        *free_bytes = view.capacity - view.used;
    if (total_bytes)
        *total_bytes = view.capacity;
    return CUDA_SUCCESS;
}
