"""Marks its steps and ranges, and prints its own report."""

import json

import gpu

import vramtrace


@vramtrace.range("décor")
def work():
    gpu.free(gpu.allocate(10))


for _ in range(6):
    work()
    try:
        with vramtrace.range("failing"):
            gpu.allocate(2)
            raise KeyError
    except KeyError:
        vramtrace.step()
gpu.allocate(100)
print(json.dumps(vramtrace.report()))
