"""Runs seeded random workloads on PyTorch's allocator, and prints its counters for each.

The argument is a JSON list of cases. Each runs in a forked process, so that it has its own
allocator, settings and trace, and PyTorch is imported only once.
"""

import gc
import json
import os
import random
import sys
from typing import Any

import torch

MIB = 1 << 20
OPERATIONS = 1500
LIVE_BYTES = 1200 * MIB


def random_size(generator: random.Random, favourites: list[int]) -> int:
    """Repeated sizes make ties, and sizes at the allocator's thresholds test its comparisons."""
    kind = generator.random()
    if kind < 0.4:
        return generator.choice(favourites)
    if kind < 0.5:
        return generator.choice([1, 2, 10, 19, 20, 32, 64]) * MIB + generator.choice([-512, 0, 1])
    return int(2 ** generator.uniform(4, 27.5))


class Workload:
    def __init__(self, case: dict[str, Any]) -> None:
        self.case = case
        self.generator = random.Random(case["seed"])
        self.favourites = [int(2 ** self.generator.uniform(16, 27)) for _ in range(8)]
        self.streams = [torch.cuda.current_stream(), torch.cuda.Stream(), torch.cuda.Stream()]
        self.live: list[torch.Tensor] = []
        self.live_bytes = 0
        self.graphs: list[torch.cuda.CUDAGraph] = []

    def allocate(self) -> None:
        size = random_size(self.generator, self.favourites)
        try:
            self.live.append(torch.empty(size, dtype=torch.uint8, device="cuda"))
            self.live_bytes += size
        except torch.OutOfMemoryError:
            if not self.case.get("catches"):
                raise

    def free(self) -> None:
        tensor = self.live.pop(self.generator.randrange(len(self.live)))
        self.live_bytes -= tensor.numel()
        if self.generator.random() < 0.1:
            tensor.record_stream(self.streams[2])

    def capture(self) -> None:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            for _ in range(6):
                self.allocate()
                if self.generator.random() < 0.5:
                    self.live_bytes -= self.live.pop().numel()
        self.graphs = [*self.graphs[-1:], graph]

    def step(self) -> None:
        choice = self.generator.random()
        if choice < 0.002:
            torch.cuda.empty_cache()
        elif choice < 0.008 and self.case.get("graphs"):
            self.capture()
        elif self.live and (choice < 0.45 or self.live_bytes > LIVE_BYTES):
            self.free()
        elif self.generator.random() < 0.15:
            with torch.cuda.stream(self.streams[1]):
                self.allocate()
        else:
            self.allocate()

    def run(self) -> None:
        if "fraction" in self.case:
            torch.cuda.set_per_process_memory_fraction(self.case["fraction"])
        for index in range(self.case.get("operations", OPERATIONS)):
            if index == OPERATIONS // 2 and "later_settings" in self.case:
                torch.cuda.memory._set_allocator_settings(self.case["later_settings"])
            self.step()


def run_case(case: dict[str, Any]) -> bool:
    os.environ["PYTORCH_CUDA_ALLOC_CONF"] = case["settings"]
    fits = True
    try:
        Workload(case).run()
    except torch.OutOfMemoryError:
        fits = False
    counters = torch.cuda.memory_stats()
    result = {
        "pid": os.getpid(),
        "fits": fits,
        "allocations": counters["allocation.all.allocated"],
        "peak_allocated_bytes": counters["allocated_bytes.all.peak"],
        "peak_reserved_bytes": counters["reserved_bytes.all.peak"],
        "retries": counters["num_alloc_retries"],
        "ooms": counters["num_ooms"],
    }
    print(json.dumps(result), flush=True)
    return fits


def main() -> None:
    gc.freeze()  # It spares each child a collection at its exit.
    for case in json.loads(sys.argv[1]):
        if os.fork() == 0:
            sys.exit(0 if run_case(case) else 1)
        os.wait()


if __name__ == "__main__":
    main()
