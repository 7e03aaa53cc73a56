/* Lets C++ exceptions run our clean-ups as they pass, without linking libgcc_s. Linked, the
 * system's copy would load first and displace a newer one that the program ships. If an exception
 * is in flight, the program has loaded its own. */
#include <dlfcn.h>
#include <stdlib.h>
#include <unwind.h>

#include "support/loader.h"

_Unwind_Reason_Code __gcc_personality_v0(int version, _Unwind_Action actions,
                                         _Unwind_Exception_Class exception_class,
                                         struct _Unwind_Exception *exception,
                                         struct _Unwind_Context *context);

static void *libgcc_function(const char *name)
{
    void *libgcc = dlopen("libgcc_s.so.1", RTLD_NOW | RTLD_NOLOAD);

    return libgcc ? loader_symbol(libgcc, name) : NULL;
}

_Unwind_Reason_Code __gcc_personality_v0(int version, _Unwind_Action actions,
                                         _Unwind_Exception_Class exception_class,
                                         struct _Unwind_Exception *exception,
                                         struct _Unwind_Context *context)
{
    _Unwind_Personality_Fn personality = libgcc_function("__gcc_personality_v0");

    if (!personality)
        return _URC_CONTINUE_UNWIND;
    return personality(version, actions, exception_class, exception, context);
}

void _Unwind_Resume(struct _Unwind_Exception *exception)
{
    void (*resume)(struct _Unwind_Exception *) = libgcc_function("_Unwind_Resume");

    /* Only libgcc's personality routine starts a clean-up, so the library is there. */
    resume(exception);
    __builtin_unreachable();
}
