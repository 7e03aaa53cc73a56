#include "probe/loader.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/loader.h"
#include "support/process.h"
#include "writer/recorder.h"

#define PYTHON_FILE_INPUT 257

/* An exception's own text may quote the program's data, so a failure gives only its type and line.
 * No bytecode is written, since the installation is not the program's to change. */
static const char starter[] =
    "import sys\n"
    "def call(folder, file, function, arguments):\n"
    "    package = '_vramtrace_probe'\n"
    "    name = package + '.' + file\n"
    "    try:\n"
    "        if name not in sys.modules:\n"
    "            sys.modules.setdefault(package, type(sys)(package)).__path__ = [folder]\n"
    "            before, sys.dont_write_bytecode = sys.dont_write_bytecode, True\n"
    "            try:\n"
    "                __import__(name)\n"
    "            finally:\n"
    "                sys.dont_write_bytecode = before\n"
    "        return getattr(sys.modules[name], function)(*arguments), ''\n"
    "    except Exception as error:\n"
    "        entry, place = error.__traceback__, file + '.py'\n"
    "        while entry:\n"
    "            path = entry.tb_frame.f_code.co_filename\n"
    "            if path.startswith(folder):\n"
    "                place = f'{path[len(folder) + 1:]}:{entry.tb_lineno}'\n"
    "            entry = entry.tb_next\n"
    "        return None, f'{type(error).__name__} at {place}'\n";

static python_object *starter_function(void)
{
    static python_object *globals;

    if (!globals) {
        python_object *code = python.Py_CompileString(starter, "<frozen probe>", PYTHON_FILE_INPUT);
        python_object *made =
            python.Py_BuildValue("{sO}", "__builtins__", python.PyEval_GetBuiltins());

        if (code && made)
            python.Py_DecRef(python.PyEval_EvalCode(code, made, made));
        python.Py_DecRef(code);
        globals = made;
    }
    return globals ? python.PyDict_GetItemString(globals, "call") : NULL;
}

static char folder[PATH_MAX];

/* Now, because the library's path may be relative, and the program may change its directory. */
__attribute__((constructor)) static void find_folder(void)
{
    KEEP_ERRNO;
    struct module tracer;
    char path[PATH_MAX];

    if (module_containing((uintptr_t)find_folder, &tracer) && realpath(tracer.path, path))
        snprintf(folder, sizeof folder, "%.*sprobe", (int)(basename(path) - path), path);
}

python_object *probe_call(const char *file, const char *function, python_object *arguments,
                          const char *loss)
{
    python_object *call = starter_function();
    python_object *answer =
        call && arguments
            ? python.PyObject_CallFunction(call, "NssO", python.PyUnicode_DecodeFSDefault(folder),
                                           file, function, arguments)
            : NULL;
    python_object *result = NULL;
    const char *failure = "an interruption";

    if (!answer || !python.PyArg_ParseTuple(answer, "Os", &result, &failure))
        python.PyErr_Clear();
    if (*failure) {
        record_note("%s: the probe stopped with %s.", loss, failure);
        result = NULL;
    }
    python.Py_IncRef(result);
    python.Py_DecRef(answer);
    python.Py_DecRef(arguments);
    return result;
}
