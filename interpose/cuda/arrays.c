/* Hooks for arrays. The driver does not say how large one is, so its size is estimated from its
 * descriptor, without the driver's padding. */
#include "cuda/allocations.h"
#include "cuda/capacity.h"
#include "cuda/frees.h"
#include "cuda/virtual_memory.h"

/* Ranges of CUarray_format. Those not listed are video formats, of about two bytes a pixel. */
static const struct format {
    unsigned first;
    unsigned last;
    unsigned channel_bits;
    unsigned element_bits; /* Where the format fixes the channels. */
} formats[] = {
    {CU_AD_FORMAT_UNSIGNED_INT8, CU_AD_FORMAT_UNSIGNED_INT8, 8, 0},
    {CU_AD_FORMAT_UNSIGNED_INT16, CU_AD_FORMAT_UNSIGNED_INT16, 16, 0},
    {CU_AD_FORMAT_UNSIGNED_INT32, CU_AD_FORMAT_UNSIGNED_INT32, 32, 0},
    {CU_AD_FORMAT_SIGNED_INT8, CU_AD_FORMAT_SIGNED_INT8, 8, 0},
    {CU_AD_FORMAT_SIGNED_INT16, CU_AD_FORMAT_SIGNED_INT16, 16, 0},
    {CU_AD_FORMAT_SIGNED_INT32, CU_AD_FORMAT_SIGNED_INT32, 32, 0},
    {CU_AD_FORMAT_HALF, CU_AD_FORMAT_HALF, 16, 0},
    {CU_AD_FORMAT_FLOAT, CU_AD_FORMAT_FLOAT, 32, 0},
    {0x50, 0x50, 0, 32}, /* 10-10-10-2 */
    {0x91, 0x92, 0, 4},  /* BC1 */
    {0x97, 0x98, 0, 4},  /* BC4 */
    {0x93, 0x9e, 0, 8},  /* The other block-compressed ones */
    {0xb0, 0xb0, 0, 12}, /* NV12 */
    {0xc0, 0xc2, 8, 0},  /* Normalized integers, as are the rest */
    {0xc3, 0xc5, 16, 0},
    {0xc6, 0xc8, 8, 0},
    {0xc9, 0xcb, 16, 0},
};

static uint64_t element_bits(const CUDA_ARRAY3D_DESCRIPTOR *array)
{
    for (const struct format *format = formats; format < formats + COUNT_OF(formats); format++) {
        if (array->Format >= format->first && array->Format <= format->last)
            return format->element_bits + (uint64_t)format->channel_bits * array->NumChannels;
    }
    return 16;
}

static uint64_t extent_at(size_t extent, unsigned level)
{
    return extent >> level ? extent >> level : 1;
}

static uint64_t estimate_size(const CUDA_ARRAY3D_DESCRIPTOR *array, unsigned levels)
{
    uint64_t elements = 0;

    /* These get their memory from cuMemMapArrayAsync. */
    if (!array || array->Flags & (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING))
        return 0;

    bool depth_is_layers = array->Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP);
    size_t longest = array->Width | array->Height | (depth_is_layers ? 0 : array->Depth);
    for (unsigned level = 0; level == 0 || (level < levels && level < 64 && longest >> level);
         level++) {
        elements += extent_at(array->Width, level) * extent_at(array->Height, level) *
                    extent_at(array->Depth, depth_is_layers ? 0 : level);
    }
    return elements * element_bits(array) / 8;
}

static uint64_t estimate_flat_size(const CUDA_ARRAY_DESCRIPTOR *array)
{
    if (!array)
        return 0;
    return estimate_size(&(CUDA_ARRAY3D_DESCRIPTOR){array->Width, array->Height, 0, array->Format,
                                                    array->NumChannels, 0},
                         1);
}

#define CREATING(array, bytes, call)                                                         \
    ({                                                                                       \
        struct attempt attempt = {current_device(), VRT_MEMORY_ARRAY, bytes};                \
        CUresult result = WITHIN_CAPACITY(attempt.device, attempt.size, call);               \
                                                                                             \
        allocation_add(attempt, result, result == CUDA_SUCCESS ? (uintptr_t) * (array) : 0); \
    })

static CUresult destroyed(CUresult result, const void *array)
{
    if (result == CUDA_SUCCESS)
        virtual_memory_unmap_array(array);
    return result;
}

HOOK(cuArrayCreate_v2, (CUarray * array, const CUDA_ARRAY_DESCRIPTOR *descriptor),
     (array, descriptor), CREATING(array, estimate_flat_size(descriptor), real(array, descriptor)))

HOOK(cuArray3DCreate_v2, (CUarray * array, const CUDA_ARRAY3D_DESCRIPTOR *descriptor),
     (array, descriptor), CREATING(array, estimate_size(descriptor, 1), real(array, descriptor)))

HOOK(cuMipmappedArrayCreate,
     (CUmipmappedArray * array, const CUDA_ARRAY3D_DESCRIPTOR *descriptor, unsigned levels),
     (array, descriptor, levels),
     CREATING(array, estimate_size(descriptor, levels), real(array, descriptor, levels)))

HOOK(cuArrayDestroy, (CUarray array), (array),
     destroyed(FREEING(array, FREES_ARRAY, real(array)), array))

HOOK(cuMipmappedArrayDestroy, (CUmipmappedArray array), (array),
     destroyed(FREEING(array, FREES_ARRAY, real(array)), array))
