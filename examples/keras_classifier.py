"""Trains a wide Keras classifier on random data, and prints the framework's own memory counters.

It runs on TensorFlow, or with KERAS_BACKEND=jax on JAX.
"""

import argparse
import json

import keras
import numpy as np

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--batch-size", type=int, default=4096)
parser.add_argument("--width", type=int, default=2048)
parser.add_argument("--layers", type=int, default=4)
parser.add_argument("--steps", type=int, default=5)
parser.add_argument("--no-xla", action="store_true")
options = parser.parse_args()

FEATURES = 16
CLASSES = 10

hidden = [keras.layers.Dense(options.width, activation="relu") for _ in range(options.layers)]
model = keras.Sequential([keras.Input((FEATURES,)), *hidden, keras.layers.Dense(CLASSES)])
model.compile(
    optimizer="adam",
    loss=keras.losses.SparseCategoricalCrossentropy(from_logits=True),
    jit_compile=not options.no_xla,
)

random = np.random.default_rng(0)
samples = options.batch_size * options.steps
inputs = random.random((samples, FEATURES), dtype=np.float32)
labels = random.integers(CLASSES, size=samples)
model.fit(inputs, labels, batch_size=options.batch_size, verbose=0)  # mark: fit

if keras.backend.backend() == "jax":
    import jax

    print(json.dumps(jax.devices()[0].memory_stats()))
else:
    import tensorflow as tf

    print(json.dumps(tf.config.experimental.get_memory_info("GPU:0")))
