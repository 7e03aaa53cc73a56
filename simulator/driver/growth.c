#include "driver/growth.h"

#include <stdlib.h>
#include <string.h>

/* A module or a function in one context. */
struct loaded_code {
    CUcontext context;
    CUmodule module;
    CUfunction function;
    size_t bytes;
    LIST_ENTRY(loaded_code) link;
};

static LIST_HEAD(, loaded_code) loaded;

static const size_t first_limits[LIMIT_COUNT] = {
    [CU_LIMIT_STACK_SIZE] = KIB,
    [CU_LIMIT_PRINTF_FIFO_SIZE] = MIB,
    [CU_LIMIT_MALLOC_HEAP_SIZE] = 8 * MIB,
};

static CUresult load(struct loaded_code wanted)
{
    if (!wanted.bytes)
        return CUDA_SUCCESS;
    for (struct loaded_code *code = LIST_FIRST(&loaded); code; code = LIST_NEXT(code, link)) {
        if (code->context == wanted.context && code->module == wanted.module &&
            code->function == wanted.function)
            return CUDA_SUCCESS;
    }
    TRY(device_charge(wanted.context->device, wanted.bytes));
    struct loaded_code *code = memcpy(zeroed(sizeof wanted), &wanted, sizeof wanted);
    LIST_INSERT_HEAD(&loaded, code, link);
    return CUDA_SUCCESS;
}

static void unload_all_of(const void *context_or_module)
{
    for (struct loaded_code *code = LIST_FIRST(&loaded), *next; code; code = next) {
        next = LIST_NEXT(code, link);
        if (code->context != context_or_module && code->module != context_or_module)
            continue;
        device_refund(code->context->device, code->bytes);
        LIST_REMOVE(code, link);
        free(code);
    }
}

static CUresult refuse_foreign_code(void)
{
    static bool told;
    const struct gpu_profile *card = settings_get()->profile;
    if (!told)
        warn("the simulated GPU refuses code that was not built for it, as a real one does: the %s "
             "needs sm_%d%d, or PTX that is no newer",
             card->name, card->compute_major, card->compute_minor);
    told = true;
    return CUDA_ERROR_NO_BINARY_FOR_GPU;
}

CUresult growth_load_module(CUcontext context, CUmodule module)
{
    REQUIRE(module->architecture, refuse_foreign_code());
    /* Variables that would share a page are part of the context's estimate. */
    size_t data = module->data_bytes > DEVICE_PAGE / 2 ? region_footprint(module->data_bytes) : 0;
    size_t code = module->is_library ? 0 : settings_get()->kernel_bytes;
    return load((struct loaded_code){
        .context = context, .module = module, .bytes = data + smaller(code, SIZE_MAX - data)});
}

CUresult growth_load_function(CUcontext context, CUfunction function)
{
    CUmodule module = function_describe(function)->module;
    if (module)
        TRY(growth_load_module(context, module));
    size_t bytes = module && !module->is_library ? 0 : settings_get()->kernel_bytes;
    return load((struct loaded_code){
        .context = context, .module = module, .function = function, .bytes = bytes});
}

void growth_unload(CUmodule module)
{
    unload_all_of(module);
}

/* Every thread that the card can hold at once has a stack. */
static size_t cost_of_limit(CUlimit limit, size_t value)
{
    if (!first_limits[limit] || value <= first_limits[limit])
        return 0;
    size_t copies = 1;
    if (limit == CU_LIMIT_STACK_SIZE)
        copies = (size_t)device_attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR) *
                 device_attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    return round_up(saturating_product(value - first_limits[limit], copies), DEVICE_PAGE);
}

CUresult growth_set_limit(CUcontext context, CUlimit limit, size_t value)
{
    size_t held = cost_of_limit(limit, context->limits[limit]);
    size_t needed = cost_of_limit(limit, value);
    if (needed > held)
        TRY(device_charge(context->device, needed - held));
    else
        device_refund(context->device, held - needed);
    context->limits[limit] = value;
    return CUDA_SUCCESS;
}

/* The driver raises the stack's limit for a launch that needs more, and leaves it there. */
CUresult growth_prepare_launch(CUcontext context, CUfunction function)
{
    size_t frame_bytes = function_describe(function)->frame_bytes;
    TRY(growth_load_function(context, function));
    if (frame_bytes <= context->limits[CU_LIMIT_STACK_SIZE])
        return CUDA_SUCCESS;
    return growth_set_limit(context, CU_LIMIT_STACK_SIZE, frame_bytes);
}

CUresult growth_need_page(CUcontext context)
{
    size_t bytes = settings_get()->kernel_bytes ? DEVICE_PAGE : 0;
    TRY(device_charge(context->device, bytes));
    device_refund(context->device, bytes);
    return CUDA_SUCCESS;
}

void growth_start(CUcontext context)
{
    memcpy(context->limits, first_limits, sizeof first_limits);
}

void growth_end(CUcontext context)
{
    unload_all_of(context);
    for (unsigned limit = 0; limit < LIMIT_COUNT; limit++)
        growth_set_limit(context, limit, first_limits[limit]);
}
