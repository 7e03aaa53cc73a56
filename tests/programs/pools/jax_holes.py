"""Frees every other array of a full pool, and then asks for one that fits in none of the holes."""

import jax.numpy as jnp

MIB = 1 << 20

arrays = [jnp.zeros(140 * MIB, "uint8") for _ in range(10)]  # mark: arrays
arrays[-1].block_until_ready()
del arrays[::2]
jnp.zeros(400 * MIB, "uint8").block_until_ready()  # mark: large
