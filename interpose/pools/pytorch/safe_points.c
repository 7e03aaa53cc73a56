/* Where the probe may look at the program. PyTorch's bindings let go of the GIL for each operator.
 * Just before they take it back, any other Python thread could be running, so the probe's can. */
#include <string.h>

#include "pools/pytorch/pytorch.h"
#include "probe/looks.h"
#include "probe/services.h"

static void *(*real_release)(void);
static void (*real_acquire)(void *thread);
static void (*real_raise)(python_object *type, const char *message);
static word (*real_push_hooks)(word a, word b);
static word (*real_register_hooks)(word a, word b);

static void *release_gil(void)
{
    void *thread = real_release();

    look_wait();
    return thread;
}

static void acquire_gil(void *thread)
{
    look_if_wanted();
    real_acquire(thread);
}

/* By now C++ has unwound and holds no lock, while Python's frames are all still there. An OOM that
 * a library catches by itself never gets here. */
static void raise_error(python_object *type, const char *message)
{
    if (strstr(message, "out of memory"))
        look_at_oom();
    real_raise(type, message);
}

static word push_hooks(word a, word b)
{
    services_see_saving_hooks();
    return real_push_hooks(a, b);
}

static word register_hooks(word a, word b)
{
    services_see_saving_hooks();
    return real_register_hooks(a, b);
}

static void watch_saving_hooks(const struct module *bindings)
{
    if (!patch_import(bindings, "_ZN2at23SavedTensorDefaultHooks10push_hooksE*", push_hooks,
                      (void **)&real_push_hooks) ||
        !patch_import(bindings, "_ZN5torch8autograd13SavedVariable14register_hooksE*",
                      register_hooks, (void **)&real_register_hooks))
        services_see_saving_hooks();
}

bool torch_safe_points_attach(const struct module *bindings)
{
    if (!python_api_find() ||
        !patch_import(bindings, "PyEval_SaveThread", release_gil, (void **)&real_release) ||
        !patch_import(bindings, "PyEval_RestoreThread", acquire_gil, (void **)&real_acquire))
        return false;
    watch_saving_hooks(bindings);
    looks_allow();
    return patch_import(bindings, "PyErr_SetString", raise_error, (void **)&real_raise);
}
