"""Trains on a device, makes requests of the given sizes, and prints TensorFlow's own counters."""

import json
import sys

import tensorflow as tf

DEVICE = sys.argv[1]
WIDTH = 512


@tf.function
def step(weights, batch):
    with tf.GradientTape() as tape:
        branches = [tf.tanh(batch @ weight) for weight in weights]
        loss = tf.reduce_mean(tf.square(tf.add_n(branches)))
    for weight, gradient in zip(weights, tape.gradient(loss, weights)):
        weight.assign_sub(0.01 * gradient)
    return loss


with tf.device(DEVICE):
    weights = [tf.Variable(tf.ones((WIDTH, WIDTH))) for _ in range(4)]  # mark: weights
    for rows in (300, 1000, 4000, 700):
        step(weights, tf.ones((rows, WIDTH)))  # mark: step
    for size in sys.argv[2:]:
        try:
            tf.ones(int(size) // 4)  # mark: request
        except tf.errors.ResourceExhaustedError:
            print("refused")

print(json.dumps(tf.config.experimental.get_memory_info(DEVICE)))
