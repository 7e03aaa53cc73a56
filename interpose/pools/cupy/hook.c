/* The hook's methods. In CuPy's words, "malloc" hands out a block and "alloc" grows the pool. The
 * driver's hooks record the segments. All the MemoryPool objects of a device count as one pool. */
#include "pools/cupy/cupy.h"
#include "stack/stack.h"
#include "support/lock.h"
#include "support/table.h"
#include "writer/recorder.h"

static PER_PROCESS uint32_t pools[MOST_DEVICES];

/* Sizes by address, of the segments that are not plain device memory: managed, or another pool's.
 */
static PER_PROCESS struct table foreign_segments;

static __thread uint64_t refused_bytes;

/* These leave no Python error behind, and give NULL or 0 for one. */

static uint64_t take_number(python_object *number)
{
    uint64_t value = number ? python.PyLong_AsUnsignedLongLongMask(number) : 0;

    python.Py_DecRef(number);
    python.PyErr_Clear();
    return value == UINT64_MAX ? 0 : value;
}

static uint64_t keyword(python_object *keywords, const char *name)
{
    python_object *number = keywords ? python.PyDict_GetItemString(keywords, name) : NULL;

    python.Py_IncRef(number);
    return take_number(number);
}

static python_object *call_method(python_object *object, const char *name)
{
    python_object *result = object ? python.PyObject_CallMethod(object, name, NULL) : NULL;

    python.PyErr_Clear();
    return result;
}

static CUstream current_stream(void)
{
    static python_object *module;

    module = module ? module : python.PyImport_ImportModule("cupy.cuda.stream");

    python_object *stream = call_method(module, "get_current_stream");
    uint64_t handle = take_number(stream ? python.PyObject_GetAttrString(stream, "ptr") : NULL);
    python.Py_DecRef(stream);
    return (CUstream)handle;
}

static uint64_t default_pool_limit(void)
{
    python_object *module = python.PyImport_ImportModule("cupy");
    python_object *pool = call_method(module, "get_default_memory_pool");
    uint64_t limit = take_number(call_method(pool, "get_limit"));

    python.Py_DecRef(pool);
    python.Py_DecRef(module);
    return limit;
}

/* CuPy calls the hook from a `finally`, whatever was raised. */
static bool is_out_of_memory(void)
{
    python_object *exception[3];

    python.PyErr_GetExcInfo(&exception[0], &exception[1], &exception[2]);

    bool matches = python.PyErr_GivenExceptionMatches(exception[0], *python.memory_error);
    for (size_t i = 0; i < COUNT_OF(exception); i++)
        python.Py_DecRef(exception[i]);
    return matches;
}

static uint32_t pool_on(const struct device *device)
{
    recorder_lock();
    if (!pools[device->ordinal])
        pools[device->ordinal] = pool_define(VRT_POOL_CUPY, device, "CuPy", 0);

    uint32_t pool = pools[device->ordinal];
    recorder_unlock();
    return pool;
}

/* The caller holds the lock. */
static uint64_t *foreign_segment_in(uint64_t address, uint64_t size)
{
    uint64_t *other = foreign_segments.count ? table_next(&foreign_segments, NULL) : NULL;

    while (other &&
           (table_key_of(other) >= address + size || table_key_of(other) + *other <= address))
        other = table_next(&foreign_segments, other);
    return other;
}

static void begin_growth(python_object *keywords)
{
    (void)keywords;
    this_request = (struct pool_request){pool_on, .stream = current_stream()};
}

static void end_growth(python_object *keywords)
{
    uint64_t address = keyword(keywords, "mem_ptr");
    uint64_t size = keyword(keywords, "mem_size");
    bool is_foreign = address && !this_request.grew_on;
    uint64_t *segment;

    refused_bytes = this_request.refused_bytes;
    pool_end_request(NULL);
    tracer_lock();
    while (address && (segment = foreign_segment_in(address, size)))
        table_remove(&foreign_segments, segment);
    if (is_foreign && (segment = table_add(&foreign_segments, address, sizeof *segment)))
        *segment = size;
    tracer_unlock();
    if (is_foreign) {
        record_note(
            "The tracer cannot see into a pool of CuPy's that is not plain device memory. "
            "Its segments show as managed memory or another pool's, and may be mostly idle.");
    }
}

static void begin_request(python_object *keywords)
{
    (void)keywords;
    refused_bytes = 0;
}

static void record_failure(const struct device *device, uint64_t requested, uint64_t size)
{
    uint64_t limit = refused_bytes ? 0 : default_pool_limit();

    this_request = (struct pool_request){.stream = current_stream(), .refused_bytes = size};
    pool_record_oom(device, pool_on(device), requested, limit ? vrt_maybe(limit) : 0);
    this_request = (struct pool_request){0};
}

static void end_request(python_object *keywords)
{
    uint64_t address = keyword(keywords, "mem_ptr");
    uint64_t requested = keyword(keywords, "size");
    uint64_t size = keyword(keywords, "mem_size");
    const struct device *device = size ? device_at((int)keyword(keywords, "device_id")) : NULL;

    if (device && !address && is_out_of_memory())
        record_failure(device, requested, size);
    if (!device || !address)
        return;

    CUstream stream = current_stream();
    uint32_t stack = stack_capture();
    recorder_lock();
    if (pools[device->ordinal] && !foreign_segment_in(address, size)) {
        record_locked(&(struct vrt_record){
            VRT_BLOCK_ALLOC, .block_alloc = {address, pools[device->ordinal], stack, requested,
                                             size - requested, pool_stream_number(stream)}});
    }
    recorder_unlock();
    pool_end_request(device);
}

static void begin_free(python_object *keywords)
{
    uint64_t address = keyword(keywords, "mem_ptr");
    uint64_t ordinal = keyword(keywords, "device_id");
    uint32_t pool = ordinal < MOST_DEVICES ? pools[ordinal] : 0;

    if (!pool)
        return;

    uint32_t stack = stack_capture();
    recorder_lock();
    pool_free_block(VRT_BLOCK_FREE, pool, address, stack);
    recorder_unlock();
}

static void end_free(python_object *keywords)
{
    (void)keywords;
}

#define HOOK_METHODS(M)                 \
    M(alloc_preprocess, begin_growth)   \
    M(alloc_postprocess, end_growth)    \
    M(malloc_preprocess, begin_request) \
    M(malloc_postprocess, end_request)  \
    M(free_preprocess, begin_free)      \
    M(free_postprocess, end_free)

#define DEFINE_METHOD(name, observe)                                          \
    static python_object *name(python_object *self, python_object *arguments, \
                               python_object *keywords)                       \
    {                                                                         \
        KEEP_ERRNO;                                                           \
                                                                              \
        (void)self, (void)arguments;                                          \
        observe(keywords);                                                    \
        python.Py_IncRef(python.none);                                        \
        return python.none;                                                   \
    }
HOOK_METHODS(DEFINE_METHOD)

#define METHOD_ROW(name, observe) \
    {#name, name, PYTHON_TAKES_ARGUMENTS | PYTHON_TAKES_KEYWORDS, NULL},
struct python_method cupy_hook_methods[] = {HOOK_METHODS(METHOD_ROW){0}};
