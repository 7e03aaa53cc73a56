"""`report` against Python's pickle.load, on a snapshot of over 500 MB that PyTorch wrote."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from support import MIB, VRAMTRACE, vramtrace

ROUNDS = 3
SMALLEST_BYTES = 500_000_000
ALLOCATIONS = 1_100_000

TRAIN_AND_DUMP = """
import sys, torch
layer = torch.nn.TransformerEncoderLayer(64, 4, 128, batch_first=True)
model = torch.nn.TransformerEncoder(layer, 12).cuda()
optimizer = torch.optim.AdamW(model.parameters())
torch.cuda.memory._record_memory_history()
step = 0
while torch.cuda.memory_stats()["allocation.all.allocated"] < int(sys.argv[2]):
    step += 1
    model(torch.empty(8, 32 + step % 64, 64, device="cuda")).sum().backward()
    optimizer.step()
    optimizer.zero_grad()
torch.cuda.memory._dump_snapshot(sys.argv[1])
"""

# Leaves at once, so that freeing the objects is not counted.
LOAD = "import gc, os, pickle, sys; {}; data = pickle.load(open(sys.argv[1], 'rb')); os._exit(0)"


class Cost(NamedTuple):
    wall_seconds: float
    cpu_seconds: float
    mebibytes: float


def measure(command: list[str]) -> Cost:
    start = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed")
    return Cost(
        time.monotonic() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / MIB
    )


def compare(path: Path) -> bool:
    commands = {
        "vramtrace report": [str(VRAMTRACE), "report", str(path)],
        "pickle.load": [sys.executable, "-c", LOAD.format("pass"), str(path)],
        "pickle.load, collector off": [
            sys.executable,
            "-c",
            LOAD.format("gc.disable()"),
            str(path),
        ],
    }
    rounds = [[measure(command) for command in commands.values()] for _ in range(ROUNDS)]
    medians = [Cost(*map(statistics.median, zip(*runs))) for runs in zip(*rounds)]
    print(f"A snapshot of {path.stat().st_size / 1e6:.0f} MB, medians of {ROUNDS} interleaved runs")
    for name, cost in zip(commands, medians):
        print(
            f"  {name:28}{cost.wall_seconds:6.2f} s{cost.cpu_seconds:7.2f} s of CPU"
            f"{cost.mebibytes:7.0f} MiB"
        )
    ours, python = medians[:2]
    return ours.cpu_seconds < python.cpu_seconds and ours.mebibytes <= python.mebibytes / 2


def main() -> None:
    python = os.environ.get("VRAMTRACE_TEST_PYTHON")
    if not python:
        sys.exit("set VRAMTRACE_TEST_PYTHON to a Python that has PyTorch")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "snapshot.pickle"
        simulate = ["run", "--simulate", "t4", "--no-record", "--"]
        vramtrace(*simulate, python, "-c", TRAIN_AND_DUMP, path, ALLOCATIONS)
        if path.stat().st_size < SMALLEST_BYTES:
            sys.exit(f"the snapshot has only {path.stat().st_size} bytes: raise ALLOCATIONS")
        if not compare(path):
            sys.exit("missed the target: sooner than pickle.load, in half its memory")


if __name__ == "__main__":
    main()
