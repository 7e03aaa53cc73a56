"""Trains a small network, runs out of memory in two ways, and prints JAX's own counters."""

import ctypes
import json
import sys

import jax
import jax.numpy as jnp
import numpy as np

WIDTH = 1024


def loss(weights, batch):
    for weight in weights:
        batch = jnp.tanh(batch @ weight)
    return jnp.mean(batch)


@jax.jit
def step(weights, batch):
    gradients = jax.grad(loss)(weights, batch)
    return [weight - 0.01 * gradient for weight, gradient in zip(weights, gradients)]


weights = jax.device_put([np.ones((WIDTH, WIDTH), "float32")] * 2)  # mark: weights
batch = jax.device_put(np.ones((8192, WIDTH), "float32"))  # mark: batch
for _ in range(5):
    weights = jax.block_until_ready(step(weights, batch))  # mark: step

if "fail" in sys.argv:
    limit = jax.devices()[0].memory_stats()["bytes_limit"]
    try:
        jnp.zeros(limit - 4096, "uint8").block_until_ready()  # mark: too large
    except jax.errors.JaxRuntimeError as error:
        print(error)

    # Another library asks for what the pool has taken and does not use.
    allocate = ctypes.CDLL("libcudart.so.13").cudaMalloc
    allocate(ctypes.byref(ctypes.c_void_p()), ctypes.c_size_t(limit // 2))  # mark: beside

print(json.dumps(jax.devices()[0].memory_stats()))
