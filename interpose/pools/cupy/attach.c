/* A hook must be registered in every thread, also in one that Python did not start. Before each
 * allocation and free, CuPy's `memory` module asks its `memory_hook` module whether the thread has
 * hooks, through a pointer that it takes out of a capsule when it is imported. It is handed our
 * function instead, which first registers the hook. */
#include <string.h>

#include "pools/adapters.h"
#include "pools/cupy/cupy.h"
#include "support/patch.h"
#include "writer/recorder.h"

#define HOOK_NAME "vramtrace"

/* Cython names a capsule after its function's type, and the module has one function of each. */
#define HAS_HOOKS_TYPE "int (int __pyx_skip_dispatch)"
#define GET_HOOKS_TYPE "PyObject *(int __pyx_skip_dispatch)"

static void *(*real_open_capsule)(python_object *capsule, const char *name);
static int (*real_has_hooks)(int skip_dispatch);
static python_object *(*get_hooks)(int skip_dispatch);

static bool register_hook(python_object *hooks)
{
    python_object *hook = python.PyModule_New(HOOK_NAME);
    bool is_registered = hook && python.PyModule_AddFunctions(hook, cupy_hook_methods) == 0 &&
                         python.PyModule_AddStringConstant(hook, "name", HOOK_NAME) == 0 &&
                         python.PyMapping_SetItemString(hooks, HOOK_NAME, hook) == 0;

    python.Py_DecRef(hook);
    return is_registered;
}

static int has_hooks(int skip_dispatch)
{
    python_object *hooks = get_hooks ? get_hooks(skip_dispatch) : NULL;

    if (!hooks || (!python.PyDict_GetItemString(hooks, HOOK_NAME) && !register_hook(hooks))) {
        python.PyErr_Clear();
        record_omission("CuPy's memory hook could not be registered, so some blocks are missing.");
    }
    python.Py_DecRef(hooks);
    return real_has_hooks(skip_dispatch);
}

static void *open_capsule(python_object *capsule, const char *name)
{
    void *function = real_open_capsule(capsule, name);
    struct module module;

    if (!function || !name || !module_containing((uintptr_t)function, &module) ||
        !strstr(module.path, "/cupy/cuda/memory_hook."))
        return function;
    if (strcmp(name, GET_HOOKS_TYPE) == 0)
        get_hooks = function;
    if (strcmp(name, HAS_HOOKS_TYPE) != 0)
        return function;
    real_has_hooks = function;
    return has_hooks;
}

/* Python looks the module's PyInit function up, and so gets us here, before any of it has run. */
static bool attach(void)
{
    static bool is_patched;
    struct module module;

    if (!is_patched && module_named("/cupy/cuda/memory.", &module)) {
        is_patched = true;
        if (python_api_find())
            patch_import(&module, "PyCapsule_GetPointer", open_capsule,
                         (void **)&real_open_capsule);
    }
    /* CuPy imports this one after its pool. */
    if (!is_patched || (!real_has_hooks && !module_named("/cupy/random/", &module)))
        return false;
    if (!real_has_hooks) {
        record_note("The tracer cannot see into this CuPy's pool. Its segments show as direct "
                    "memory, and may be mostly idle.");
    }
    return true;
}

const struct adapter cupy_adapter = {.attach = attach};
