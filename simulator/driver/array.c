/* An array costs its elements. The real layout pads them, by a rule that is not published. */
#include "driver/context.h"

static size_t element_size(CUarray_format format)
{
    switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT8:
    case CU_AD_FORMAT_SIGNED_INT8:
        return 1;
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF:
        return 2;
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32:
    case CU_AD_FORMAT_FLOAT:
        return 4;
    }
    complain("the simulated GPU does not implement arrays of format %#x", format);
    return 0;
}

static size_t count_elements(const CUDA_ARRAY3D_DESCRIPTOR *shape, unsigned levels)
{
    bool has_layers = shape->Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP);
    size_t width = shape->Width;
    size_t height = larger(shape->Height, 1);
    size_t depth = larger(shape->Depth, 1);
    size_t total = 0;
    for (unsigned level = 0; level < larger(levels, 1); level++) {
        size_t elements = saturating_product(saturating_product(width, height), depth);
        total += smaller(elements, SIZE_MAX - total);
        if (width == 1 && height == 1 && (has_layers || depth == 1))
            break;
        width = larger(width / 2, 1);
        height = larger(height / 2, 1);
        depth = has_layers ? depth : larger(depth / 2, 1);
    }
    return total;
}

static CUresult create_array(CUarray *array, const CUDA_ARRAY3D_DESCRIPTOR *shape, unsigned levels)
{
    CONTEXT_ENTER(context);
    REQUIRE_VALUE(array && shape && shape->Width);
    REQUIRE_VALUE(shape->NumChannels == 1 || shape->NumChannels == 2 || shape->NumChannels == 4);
    size_t element = element_size(shape->Format) * shape->NumChannels;
    REQUIRE(element, CUDA_ERROR_NOT_SUPPORTED);
    TRY(capture_check_unsafe_call());

    bool is_backed = !(shape->Flags & (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING));
    size_t size = is_backed ? saturating_product(count_elements(shape, levels), element) : 0;
    TRY(context_charge(context, size));
    *array = object_new(OBJECT_ARRAY, sizeof **array);
    **array = (struct CUarray_st){.context = context, .size = size, .shape = *shape};
    LIST_INSERT_HEAD(&context->arrays, *array, link);
    return CUDA_SUCCESS;
}

void array_free(CUarray array)
{
    context_refund(array->context, array->size);
    LIST_REMOVE(array, link);
    object_delete(OBJECT_ARRAY, array);
}

CUresult cuArray3DCreate_v2(CUarray *array, const CUDA_ARRAY3D_DESCRIPTOR *shape)
{
    return create_array(array, shape, 1);
}

CUresult cuArrayCreate_v2(CUarray *array, const CUDA_ARRAY_DESCRIPTOR *shape)
{
    REQUIRE_VALUE(shape);
    CUDA_ARRAY3D_DESCRIPTOR flat = {.Width = shape->Width,
                                    .Height = shape->Height,
                                    .Format = shape->Format,
                                    .NumChannels = shape->NumChannels};
    return create_array(array, &flat, 1);
}

CUresult cuMipmappedArrayCreate(CUmipmappedArray *array, const CUDA_ARRAY3D_DESCRIPTOR *shape,
                                unsigned int levels)
{
    CUarray created;
    REQUIRE_VALUE(array);
    TRY(create_array(&created, shape, levels));
    *array = (CUmipmappedArray)created;
    return CUDA_SUCCESS;
}

CUresult cuArrayDestroy(CUarray array)
{
    DRIVER_ENTER();
    REQUIRE(object_is(OBJECT_ARRAY, array), CUDA_ERROR_INVALID_HANDLE);
    TRY(capture_check_unsafe_call());
    array_free(array);
    return CUDA_SUCCESS;
}

CUresult cuMipmappedArrayDestroy(CUmipmappedArray array)
{
    return cuArrayDestroy((CUarray)array);
}

CUresult cuArray3DGetDescriptor_v2(CUDA_ARRAY3D_DESCRIPTOR *shape, CUarray array)
{
    DRIVER_ENTER();
    REQUIRE(object_is(OBJECT_ARRAY, array), CUDA_ERROR_INVALID_HANDLE);
    REQUIRE_VALUE(shape);
    *shape = array->shape;
    return CUDA_SUCCESS;
}
