"""Runs a script's workloads in one process, to pay for the imports once, and prints their results.

A workload is a function that returns what a test wants to know. Its peak and any failure are added.
"""

import gc
import json
import sys
import traceback

import torch

WORKLOADS = {}
MIB = 1 << 20


def workload(function):
    WORKLOADS[function.__name__] = function
    return function


def size_of(tensors):
    return sum(tensor.numel() * tensor.element_size() for tensor in tensors)


def train(model, loss_of, optimizer=None, steps=2):
    optimizer = optimizer or torch.optim.SGD(model.parameters(), lr=0.1)
    for _ in range(steps):
        optimizer.zero_grad()
        loss_of(model).backward()
        optimizer.step()
    parameters = list(model.parameters())
    return {"weights": size_of(parameters), "gradients": size_of(p.grad for p in parameters)}


def main():
    results = {}
    for name in sys.argv[1:] or WORKLOADS:
        gc.collect()
        torch.cuda.init()
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        try:
            results[name] = WORKLOADS[name]()
            results[name]["peak"] = torch.cuda.max_memory_allocated() - before
        except Exception:
            results[name] = {"error": traceback.format_exc()}
    # One write, so that the lines of several ranks cannot mix.
    sys.stdout.write(json.dumps(results) + "\n")
    sys.stdout.flush()
