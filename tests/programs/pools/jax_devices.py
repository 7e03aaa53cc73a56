"""Runs a computation on all the devices, and prints JAX's own counters for each."""

import json

import jax
import numpy as np

mesh = jax.sharding.Mesh(jax.devices(), ("rows",))
sharding = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec("rows"))
rows = jax.device_put(np.ones((4096, 1024), "float32"), sharding)  # mark: rows
widened = jax.jit(lambda rows: jax.numpy.tile(rows, (1, 4)))(rows)  # mark: widened
widened.block_until_ready()
extra = jax.device_put(np.ones(1000, "float32"), jax.devices()[1]).block_until_ready()

print(json.dumps([device.memory_stats() for device in jax.devices()]))
