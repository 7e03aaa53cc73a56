/* Under --world-size, probe/one_rank.py has to be in place before torch.distributed is imported.
 * PyTorch loads this library first, whatever the program has done to Python's search path. */
#include <dlfcn.h>

#include "common/common.h"
#include "simulator_settings.h"

static const char starter[] =
    "exec('''import os, sys\n"
    "probe = sys.modules['_vramtrace_one_rank'] = type(sys)('_vramtrace_one_rank')\n"
    "path = os.environ['" SIMULATOR_ENV_RANK_PROBE "']\n"
    "with open(path, 'rb') as source:\n"
    "    exec(compile(source.read(), path, 'exec'), vars(probe))\n"
    "probe.start()''', {})";

/* Python prints an error itself. */
static int run_probe(UNUSED void *nothing)
{
    int (*run)(const char *, void *) = dlsym(RTLD_DEFAULT, "PyRun_SimpleStringFlags");
    if (!run || run(starter, NULL) != 0)
        complain("--world-size could not be set up in this Python, so it may wait for other ranks");
    return 0;
}

__attribute__((constructor)) static void schedule_probe(void)
{
    if (!simulator_runs_one_rank())
        return;
    int (*is_initialized)(void) = dlsym(RTLD_DEFAULT, "Py_IsInitialized");
    int (*add_call)(int (*)(void *), void *) = dlsym(RTLD_DEFAULT, "Py_AddPendingCall");
    if (is_initialized && add_call && is_initialized())
        add_call(run_probe, NULL);
}
