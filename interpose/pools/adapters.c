#include "pools/adapters.h"

#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const struct adapter *const adapters[] = {
    &pytorch_adapter, &tensorflow_adapter,   &jax_adapter, &cupy_adapter, &ggml_adapter,
    &llama_adapter,   &onnx_runtime_adapter, &rmm_adapter, &vllm_adapter,
};

static bool is_attached[COUNT_OF(adapters)];

/* A thread that finds this taken moves on. Waiting could deadlock with the loader's lock. */
static PER_PROCESS atomic_bool is_busy;

void adapters_attach(void)
{
    static uint64_t loads_before;

    if (atomic_exchange(&is_busy, true))
        return;

    const uint64_t loads = loader_loads();
    for (size_t i = 0; i < COUNT_OF(adapters); i++) {
        if (!is_attached[i] && (!adapters[i]->waits_for_library || loads != loads_before))
            is_attached[i] = adapters[i]->attach();
    }
    loads_before = loads;
    is_busy = false;
}

uint32_t adapters_claim_call(const struct device *device)
{
    uint32_t pool = 0;

    adapters_attach();
    for (size_t i = 0; !pool && i < COUNT_OF(adapters); i++)
        pool = adapters[i]->claim_call ? adapters[i]->claim_call(device) : 0;
    return pool;
}

void adapter_read_version(const struct module *module, const char *file_name, const char *name,
                          char version[static VERSION_SIZE])
{
    char path[PATH_MAX];
    char text[4096] = "\n";
    char start[32];

    snprintf(path, sizeof path, "%.*s%s", (int)(module_file_name(module) - module->path),
             module->path, file_name);
    snprintf(start, sizeof start, "\n%s = ", name);

    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;

    const char *line = read(file, text + 1, sizeof text - 2) > 0 ? strstr(text, start) : NULL;
    if (line)
        sscanf(line + strlen(start), "%*['\"]%63[^'\"]", version);
    close(file);
}
