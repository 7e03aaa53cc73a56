/* A texture or a surface is a view of memory that exists already. Only a kernel would read it. */
#include "driver/context.h"

static CUresult create(unsigned long long *handle, const void *resource)
{
    CONTEXT_ENTER(context);
    REQUIRE_VALUE(handle && resource);
    *handle = (uintptr_t)object_new(OBJECT_TEXTURE, 1);
    return CUDA_SUCCESS;
}

CUresult cuTexObjectCreate(CUtexObject *texture, const CUDA_RESOURCE_DESC *resource,
                           const CUDA_TEXTURE_DESC *sampling,
                           UNUSED const CUDA_RESOURCE_VIEW_DESC *view)
{
    REQUIRE_VALUE(sampling);
    return create(texture, resource);
}

CUresult cuSurfObjectCreate(CUsurfObject *surface, const CUDA_RESOURCE_DESC *resource)
{
    return create(surface, resource);
}

CUresult cuTexObjectDestroy(CUtexObject texture)
{
    DRIVER_ENTER();
    if (!texture)
        return CUDA_SUCCESS;
    REQUIRE_VALUE(object_is(OBJECT_TEXTURE, (void *)texture));
    object_delete(OBJECT_TEXTURE, (void *)texture);
    return CUDA_SUCCESS;
}

CUresult cuSurfObjectDestroy(CUsurfObject surface)
{
    return cuTexObjectDestroy(surface);
}
