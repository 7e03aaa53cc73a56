/* The thousand routines of cuBLAS, cuSOLVER and cuSPARSE, each as a row of a table.
 *
 * A row's signature has a letter for each argument after the handle, up to the last that matters.
 * Floating-point arguments are left out, since they are passed apart from the others.
 *
 *   .        is not read
 *   m n k b  are sizes of type int, and M N K B the same of type int64_t; b is the batch
 *   t        is the cudaDataType of an element, where the row does not give its size
 *   o        is a descriptor
 *
 * The other letters are results. A row's figure is an expression over the sizes.
 *
 *   w        the workspace: the figure as an int, in elements
 *   y Y      the workspace: the figure in bytes, as an int or a size_t
 *   h        the workspace on the host: 0 as a size_t
 *   c C      a count: the figure as an int or an int64_t
 *   i I      a status or a count: 0 as an int or an int64_t
 *   x X      an index that starts at 1: 1 as an int or an int64_t
 *   p        the place of a zero pivot: -1 as an int, for none
 *   e        an element: 0
 *   f        a residual: 0 as a double
 *
 * A routine that has a workspace as a result only answers. Any other stands for a launch.
 * tests/simulator/test_abi.py holds each signature against NVIDIA's prototype. */
#ifndef SIMULATOR_ROUTINE_H
#define SIMULATOR_ROUTINE_H

#include <stdarg.h>
#include <stdlib.h>

#include "abi/cuda_runtime_types.h"
#include "client/client.h"

struct routine_call {
    const char *name;
    size_t m, n, k, b;
    size_t element;
    const void *object;
    struct routine_result {
        char letter;
        void *place;
    } results[4];
};

struct routine_call routine_read(const char *name, size_t element, const char *signature,
                                 va_list arguments);

/* Returns CUDA_ERROR_INVALID_VALUE for a negative size, or a workspace with no place. */
CUresult routine_finish(const struct routine_call *call, CUstream stream, size_t figure);

/* Leaves a note that a size is not NVIDIA's, if it is large enough to matter. */
void note_estimate(const char *name, size_t bytes);
/* Says that the size of a result rests on values that were never computed. */
void warn_of_assumed_count(const char *name, size_t count);

size_t data_type_size(cudaDataType type);

/* `version` is 10000 * major + 100 * minor + patch. Returns whether the arguments are valid. */
bool version_property(int version, libraryPropertyType part, int *value);

/* The same version with one digit for the minor part. */
static inline int short_version(int version)
{
    return version / 10000 * 1000 + version % 10000;
}

/* The includer defines ROUTINE_HANDLE, whose `stream` is used, and routine_status(), which turns
 * the driver's result into the library's. */
#define ROUTINE(name, element_size, signature, figure)                                      \
    unsigned name(ROUTINE_HANDLE handle, ...);                                              \
    unsigned name(ROUTINE_HANDLE handle, ...)                                               \
    {                                                                                       \
        va_list arguments;                                                                  \
        REQUIRE(handle, routine_status(CUDA_ERROR_NOT_INITIALIZED));                        \
        va_start(arguments, handle);                                                        \
        struct routine_call call = routine_read(#name, element_size, signature, arguments); \
        va_end(arguments);                                                                  \
        UNUSED const size_t m = call.m, n = call.n, k = call.k, b = call.b;                 \
        UNUSED const size_t element = call.element;                                         \
        return routine_status(routine_finish(&call, handle->stream, figure));               \
    }

/* A handle's setting, which has no bearing on memory unless it is the stream. */
#define HANDLE_SETTING(status_type, member, setter, getter)                      \
    status_type setter(ROUTINE_HANDLE handle, __typeof__(handle->member) value)  \
    {                                                                            \
        REQUIRE(handle, routine_status(CUDA_ERROR_NOT_INITIALIZED));             \
        handle->member = value;                                                  \
        return routine_status(CUDA_SUCCESS);                                     \
    }                                                                            \
    status_type getter(ROUTINE_HANDLE handle, __typeof__(handle->member) *value) \
    {                                                                            \
        REQUIRE(handle, routine_status(CUDA_ERROR_NOT_INITIALIZED));             \
        REQUIRE(value, routine_status(CUDA_ERROR_INVALID_VALUE));                \
        *value = handle->member;                                                 \
        return routine_status(CUDA_SUCCESS);                                     \
    }

/* An object that only the library would look into. */
#define OPAQUE_OBJECT(create, destroy)                             \
    unsigned create(void **object);                                \
    unsigned create(void **object)                                 \
    {                                                              \
        REQUIRE(object, routine_status(CUDA_ERROR_INVALID_VALUE)); \
        *object = zeroed(1);                                       \
        return routine_status(CUDA_SUCCESS);                       \
    }                                                              \
    unsigned destroy(void *object);                                \
    unsigned destroy(void *object)                                 \
    {                                                              \
        free(object);                                              \
        return routine_status(CUDA_SUCCESS);                       \
    }

/* A call that changes an object in a way that has no bearing on memory. */
#define IGNORED_SETTING(name)                                                    \
    unsigned name(const void *object);                                           \
    unsigned name(const void *object)                                            \
    {                                                                            \
        return routine_status(object ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE); \
    }

#endif
