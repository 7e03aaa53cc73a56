"""Numba's kernels, streams and local arrays."""

import json

import numpy as np
from numba import cuda, float32


@cuda.jit
def smooth(values, count):
    window = cuda.local.array(2304, float32)
    for index in range(count):
        window[index] = values[index]
    values[cuda.grid(1)] = window[int(values[0])]


def free_bytes():
    return cuda.current_context().get_memory_info().free


stream = cuda.stream()
values = cuda.to_device(np.ones(8 << 20, np.float32), stream)  # mark: values
before = free_bytes()
smooth[4096, 256, stream](values, 5)
local = before - free_bytes()
try:
    smooth[4096, 2048](values, 5)
except Exception as error:
    print(json.dumps({"local": local, "error": str(error), "size": values.copy_to_host().size}))
