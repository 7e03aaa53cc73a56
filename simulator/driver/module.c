#include "driver/module.h"

#include <stdlib.h>
#include <string.h>

#include "driver/growth.h"

#define MODULE_ENTER(module) \
    DRIVER_ENTER();          \
    REQUIRE(object_is(OBJECT_MODULE, module), CUDA_ERROR_INVALID_HANDLE)

CUfunction module_add_function(CUmodule module, const char *name)
{
    CUfunction function = object_new(OBJECT_FUNCTION, sizeof *function);
    *function = (struct CUfunc_st){
        .module = module, .name = or_abort(strdup(name)), .frame_bytes = module->frame_bytes};
    SLIST_INSERT_HEAD(&module->functions, function, link);
    return function;
}

static struct variable *find_variable(CUmodule module, const char *name)
{
    struct variable *variable = SLIST_FIRST(&module->variables);
    while (variable && strcmp(variable->name, name) != 0)
        variable = SLIST_NEXT(variable, link);
    return variable;
}

void module_add_variable(CUmodule module, const char *name, size_t size, bool is_managed)
{
    if (!size || find_variable(module, name))
        return;
    struct variable *variable = zeroed(sizeof *variable);
    *variable =
        (struct variable){.name = or_abort(strdup(name)), .size = size, .is_managed = is_managed};
    SLIST_INSERT_HEAD(&module->variables, variable, link);
    if (!is_managed)
        module->data_bytes += smaller(size, SIZE_MAX - module->data_bytes);
}

static CUresult load(CUmodule *module, const void *image, unsigned option_count,
                     const CUjit_option *options, void **values)
{
    DRIVER_ENTER();
    REQUIRE_VALUE(module && image && (option_count == 0 || (options && values)));
    *module = object_new(OBJECT_MODULE, sizeof **module);
    image_read(*module, image);
    jit_answer_options(option_count, options, values);
    return CUDA_SUCCESS;
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned int option_count,
                            CUjit_option *options, void **option_values)
{
    CONTEXT_ENTER(context);
    TRY(load(module, image, option_count, options, option_values));
    CUresult result = growth_load_module(context, *module);
    if (result)
        cuModuleUnload(*module);
    return result;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    return cuModuleLoadDataEx(module, image, 0, NULL, NULL);
}

CUresult cuModuleLoadFatBinary(CUmodule *module, const void *image)
{
    return cuModuleLoadData(module, image);
}

CUresult cuModuleLoad(CUmodule *module, const char *path)
{
    char *image;
    TRY(image_from_file(&image, path));
    CUresult result = cuModuleLoadData(module, image);
    free(image);
    return result;
}

CUresult cuLibraryLoadData(CUlibrary *library, const void *image, CUjit_option *jit_options,
                           void **jit_values, unsigned int jit_count,
                           UNUSED CUlibraryOption *options, UNUSED void **values,
                           UNUSED unsigned int count)
{
    CUmodule module;
    REQUIRE_VALUE(library);
    TRY(load(&module, image, jit_count, jit_options, jit_values));
    module->is_library = true;
    *library = (CUlibrary)module;
    return CUDA_SUCCESS;
}

CUresult cuLibraryLoadFromFile(CUlibrary *library, const char *path, CUjit_option *jit_options,
                               void **jit_values, unsigned int jit_count, CUlibraryOption *options,
                               void **values, unsigned int count)
{
    char *image;
    TRY(image_from_file(&image, path));
    CUresult result = cuLibraryLoadData(library, image, jit_options, jit_values, jit_count, options,
                                        values, count);
    free(image);
    return result;
}

static void free_variable(struct variable *variable)
{
    for (size_t device = 0; device < COUNT_OF(variable->addresses); device++) {
        if (variable->addresses[device])
            region_remove(region_starting_at(variable->addresses[device]));
    }
    free(variable->name);
    free(variable);
}

CUresult cuModuleUnload(CUmodule module)
{
    MODULE_ENTER(module);
    growth_unload(module);
    for (CUfunction function; (function = SLIST_FIRST(&module->functions));) {
        SLIST_REMOVE_HEAD(&module->functions, link);
        free(function->name);
        free(function->parameter_sizes);
        object_delete(OBJECT_FUNCTION, function);
    }
    for (struct variable *variable; (variable = SLIST_FIRST(&module->variables));) {
        SLIST_REMOVE_HEAD(&module->variables, link);
        free_variable(variable);
    }
    object_delete(OBJECT_MODULE, module);
    return CUDA_SUCCESS;
}

CUresult cuLibraryUnload(CUlibrary library)
{
    return cuModuleUnload((CUmodule)library);
}

CUresult cuLibraryGetModule(CUmodule *module, CUlibrary library)
{
    CONTEXT_ENTER(context);
    REQUIRE(module && object_is(OBJECT_MODULE, library), CUDA_ERROR_INVALID_HANDLE);
    *module = (CUmodule)library;
    return growth_load_module(context, *module);
}

CUresult cuModuleGetLoadingMode(CUmoduleLoadingMode *mode)
{
    REQUIRE_VALUE(mode);
    *mode = CU_MODULE_LAZY_LOADING;
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    MODULE_ENTER(module);
    REQUIRE_VALUE(function && name);
    CUfunction found = SLIST_FIRST(&module->functions);
    while (found && strcmp(found->name, name) != 0)
        found = SLIST_NEXT(found, link);
    REQUIRE(found || !module->is_complete, CUDA_ERROR_NOT_FOUND);
    *function = found ? found : module_add_function(module, name);
    return CUDA_SUCCESS;
}

CUresult cuLibraryGetKernel(CUkernel *kernel, CUlibrary library, const char *name)
{
    return cuModuleGetFunction((CUfunction *)kernel, (CUmodule)library, name);
}

static CUresult place_variable(struct variable *variable, CUdevice device, CUdeviceptr *address)
{
    CUdeviceptr *own = &variable->addresses[variable->is_managed ? 0 : device];
    if (!*own) {
        struct region *region = variable->is_managed
                                    ? region_place_on_host(REGION_GLOBAL, device, variable->size)
                                    : region_place(REGION_GLOBAL, device, variable->size);
        REQUIRE(region, CUDA_ERROR_OUT_OF_MEMORY);
        *own = region->range.start;
    }
    *address = *own;
    return CUDA_SUCCESS;
}

CUresult cuModuleGetGlobal_v2(CUdeviceptr *address, size_t *size, CUmodule module, const char *name)
{
    CONTEXT_ENTER(context);
    REQUIRE_VALUE(name && (address || size));
    REQUIRE(object_is(OBJECT_MODULE, module), CUDA_ERROR_INVALID_HANDLE);
    struct variable *variable = find_variable(module, name);
    if (!variable && !module->is_complete) {
        complain_unsupported("cuModuleGetGlobal for a variable in compressed or linked code");
        return CUDA_ERROR_NOT_SUPPORTED;
    }
    REQUIRE(variable, CUDA_ERROR_NOT_FOUND);
    TRY(growth_load_module(context, module));
    if (size)
        *size = variable->size;
    return address ? place_variable(variable, context->device, address) : CUDA_SUCCESS;
}

CUresult cuLibraryGetGlobal(CUdeviceptr *address, size_t *size, CUlibrary library, const char *name)
{
    return cuModuleGetGlobal_v2(address, size, (CUmodule)library, name);
}

CUresult cuLibraryGetManaged(CUdeviceptr *address, size_t *size, CUlibrary library,
                             const char *name)
{
    return cuLibraryGetGlobal(address, size, library, name);
}
