"""Runs a seeded random workload on TensorFlow's allocator, and prints its counters.

Each argument is a value of TF_FORCE_GPU_ALLOW_GROWTH, and runs in a forked process.
"""

import gc
import json
import os
import random
import sys

import tensorflow as tf

OPERATIONS = 600
LIVE_BYTES = 2 << 30


def run_workload() -> None:
    generator = random.Random(0)
    live = []
    for _ in range(OPERATIONS):
        if live and (generator.random() < 0.4 or 4 * sum(t.shape[0] for t in live) > LIVE_BYTES):
            live.pop(generator.randrange(len(live)))
        else:
            live.append(tf.zeros(int(2 ** generator.uniform(10, 27))))


gc.freeze()  # It spares each child a collection at its exit.
for grows in sys.argv[1:]:
    if os.fork():
        os.wait()
        continue
    os.environ["TF_FORCE_GPU_ALLOW_GROWTH"] = grows
    fits = True
    try:
        run_workload()
    except tf.errors.ResourceExhaustedError:
        fits = False
    peak = tf.config.experimental.get_memory_info("GPU:0")["peak"]
    print(json.dumps({"pid": os.getpid(), "fits": fits, "peak": peak}), flush=True)
    sys.exit(0 if fits else 1)
