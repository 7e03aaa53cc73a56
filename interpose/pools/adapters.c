#include "pools/adapters.h"

#include <stdatomic.h>

static const struct adapter *const adapters[] = {&pytorch_adapter, &tensorflow_adapter,
                                                 &jax_adapter, &cupy_adapter};

static bool is_attached[COUNT_OF(adapters)];

/* A thread that finds this taken moves on. Waiting could deadlock with the loader's lock. */
static PER_PROCESS atomic_bool is_busy;

void adapters_attach(void)
{
    if (atomic_exchange(&is_busy, true))
        return;
    for (size_t i = 0; i < COUNT_OF(adapters); i++)
        is_attached[i] = is_attached[i] || adapters[i]->attach();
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
