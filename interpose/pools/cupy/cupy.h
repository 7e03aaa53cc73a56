/* CuPy's pool calls the memory hooks of the current thread, which are Python objects. Ours is made
 * of C functions. CuPy holds the GIL whenever it calls any code of this adapter. */
#ifndef VRAMTRACE_POOLS_CUPY_CUPY_H
#define VRAMTRACE_POOLS_CUPY_CUPY_H

#include "pools/pool.h"

typedef struct python_object python_object;

struct python_method {
    const char *name;
    python_object *(*function)(python_object *self, python_object *arguments,
                               python_object *keywords);
    int flags;
    const char *documentation;
};

/* All are in Python's stable ABI. */
#define PYTHON_FUNCTIONS(F)                                                                   \
    F(void, Py_IncRef, python_object *)                                                       \
    F(void, Py_DecRef, python_object *)                                                       \
    F(void, PyErr_Clear, void)                                                                \
    F(void, PyErr_GetExcInfo, python_object **, python_object **, python_object **)           \
    F(int, PyErr_GivenExceptionMatches, python_object *, python_object *)                     \
    F(python_object *, PyDict_GetItemString, python_object *, const char *)                   \
    F(int, PyMapping_SetItemString, python_object *, const char *, python_object *)           \
    F(python_object *, PyImport_ImportModule, const char *)                                   \
    F(unsigned long long, PyLong_AsUnsignedLongLongMask, python_object *)                     \
    F(python_object *, PyModule_New, const char *)                                            \
    F(int, PyModule_AddFunctions, python_object *, struct python_method *)                    \
    F(int, PyModule_AddStringConstant, python_object *, const char *, const char *)           \
    F(python_object *, PyObject_CallMethod, python_object *, const char *, const char *, ...) \
    F(python_object *, PyObject_GetAttrString, python_object *, const char *)

extern struct python_api {
#define DECLARE(result, name, ...) result (*name)(__VA_ARGS__);
    PYTHON_FUNCTIONS(DECLARE)
#undef DECLARE
    python_object *none;
    python_object **memory_error;
} python;

/* The methods of a cupy.cuda.MemoryHook, ending in a row of zeros. */
extern struct python_method cupy_hook_methods[];

#endif
