#include <stdlib.h>

#include "pools/adapters.h"
#include "pools/bfc/bfc.h"
#include "writer/definitions.h"
#include "writer/recorder.h"

static void *(*real_execute)(void *arguments);
static void *(*real_compile)(void *arguments);

/* With several devices, each allocates on a thread of its own. */
static void *execute(void *arguments)
{
    BFC_WAITING;
    return real_execute(arguments);
}

/* So does the autotuner. */
static void *compile(void *arguments)
{
    BFC_WAITING;
    return real_compile(arguments);
}

static struct {
    const char *pattern;
    void *wrapper;
    void *original;
    void *address; /* Until it is wrapped. */
} waiting_calls[] = {
    {"_ZN4pjrt29PJRT_LoadedExecutable_ExecuteEP*", execute, &real_execute, NULL},
    {"_ZN4pjrt19PJRT_Client_CompileEP*", compile, &real_compile, NULL},
};

static struct module plugin;
static struct symbol functions; /* The PJRT_Api through which JAX calls the plugin. */

/* JAX refuses the fraction's two names together, so advice has to know which one is in use. */
static void describe(const struct module *module)
{
    static const char *const names[] = {"XLA_CLIENT_MEM_FRACTION",
                                        "XLA_PYTHON_CLIENT_MEM_FRACTION"};
    char version[VERSION_SIZE] = "";

    adapter_read_version(module, "version.py", "_version", version);
    recorder_lock();
    if (*version)
        define_property("jax_version", version);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *value = getenv(names[i]);

        if (value && *value)
            define_property("jax_fraction_variable", names[i]);
    }
    recorder_unlock();
}

static void attach_to(const struct module *module)
{
    struct symbol_table symbols;

    plugin = *module;
    describe(module);
    bfc_attach(module, "JAX");
    symbol_table_open(&symbols, module);
    functions = symbol_table_find(&symbols, "_ZZN4pjrt10gpu_plugin13GetGpuPjrtApiEvE8pjrt_api");
    for (size_t i = 0; functions.address && i < COUNT_OF(waiting_calls); i++)
        waiting_calls[i].address = symbol_table_find(&symbols, waiting_calls[i].pattern).address;
    symbol_table_close(&symbols);
}

static bool attach(void)
{
    struct module module;
    bool is_done = true;

    if (!plugin.path && module_named("xla_cuda_plugin", &module))
        attach_to(&module);
    /* The plugin fills its table in when JAX first asks for it. */
    for (size_t i = 0; i < COUNT_OF(waiting_calls); i++) {
        if (patch_slot(&plugin, virtual_slot(functions, waiting_calls[i].address),
                       waiting_calls[i].wrapper, waiting_calls[i].original))
            waiting_calls[i].address = NULL;
        is_done &= !waiting_calls[i].address;
    }
    return plugin.path && is_done;
}

const struct adapter jax_adapter = {.attach = attach};
