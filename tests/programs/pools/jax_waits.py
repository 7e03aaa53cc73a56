"""Makes a request that fits only after another thread's free, for which the allocator waits."""

import json
import threading

import jax
import jax.numpy as jnp

SIZE = 900 << 20

first = jnp.zeros(SIZE, "uint8").block_until_ready()
threading.Timer(1, first.delete).start()
second = jnp.zeros(SIZE, "uint8").block_until_ready()

print(json.dumps(jax.devices()[0].memory_stats()))
