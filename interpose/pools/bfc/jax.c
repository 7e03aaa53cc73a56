#include "pools/adapters.h"
#include "pools/bfc/bfc.h"

static bool attach(void)
{
    struct module plugin;

    if (!module_named("xla_cuda_plugin", &plugin))
        return false;
    bfc_attach(&plugin, "JAX");
    return true;
}

const struct adapter jax_adapter = {attach, NULL};
