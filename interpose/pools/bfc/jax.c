#include "pools/adapters.h"
#include "pools/bfc/bfc.h"

static void *(*real_execute)(void *arguments);

/* With several devices, each allocates on a thread of its own. */
static void *execute(void *arguments)
{
    BFC_WAITING;
    return real_execute(arguments);
}

static bool attach(void)
{
    static struct module plugin;
    static struct symbol functions; /* The PJRT_Api through which JAX calls the plugin. */
    static void *execute_address;

    if (!plugin.path) {
        struct module module;
        struct symbol_table symbols;

        if (!module_named("xla_cuda_plugin", &module))
            return false;
        plugin = module;
        bfc_attach(&plugin, "JAX");
        symbol_table_open(&symbols, &plugin);
        functions = symbol_table_find(&symbols, "_ZZN4pjrt10gpu_plugin13GetGpuPjrtApiEvE8pjrt_api");
        execute_address =
            symbol_table_find(&symbols, "_ZN4pjrt29PJRT_LoadedExecutable_ExecuteEP*").address;
        symbol_table_close(&symbols);
    }
    /* The plugin fills the table in when JAX first asks for it. */
    return !functions.address || !execute_address ||
           patch_slot(&plugin, virtual_slot(functions, execute_address), execute,
                      (void **)&real_execute);
}

const struct adapter jax_adapter = {attach, NULL};
