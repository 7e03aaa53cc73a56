"""How fast `report` reads a trace, and in how much memory. Fails if a target is missed."""

from __future__ import annotations

import json
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from support import EXAMPLES, GIB, MIB, VRAMTRACE, vramtrace
from support.made_trace import HEADER, Kind, MadeTrace, varints

RUNS = 3
LEAST_EVENTS_A_SECOND = 10e6
MOST_MEMORY = 512 * MIB
MOST_SLOWDOWN_AT_TEN_TIMES = 11

SEGMENTS, SLOTS, SLOT_BYTES = 1000, 10, 2 * MIB
STACKS, DEPTH = 2000, 40
CHUNK_EVENTS = 100_000


@dataclass
class Measurement:
    events: int
    seconds: float
    memory: int


def pack(chunk: bytes) -> bytes:
    command = ["zstd", "--check", f"--stream-size={len(chunk)}"]
    return subprocess.run(command, input=chunk, capture_output=True, check=True).stdout


def make_stacks(trace: MadeTrace) -> list[int]:
    frames = [
        trace.define(Kind.FRAME, 1, 0, 0, "forward", f"/home/a/layer{line % 50}.py", line)
        for line in range(1, 2001)
    ]
    stacks = []
    for _ in range(STACKS):
        stack = 0
        for frame in random.sample(frames, DEPTH):
            stack = trace.call(stack, frame)
        stacks.append(stack)
    return stacks


def add_steps(trace: MadeTrace, stacks: list[int], slots: list[int]) -> None:
    """Sizes, places and stacks are random, which is harder to unpack and to predict than a loop."""
    for _ in range(CHUNK_EVENTS // (2 * len(slots))):
        for address in random.sample(slots, len(slots)):
            size = random.randrange(512, SLOT_BYTES - 512)
            stack = random.choice(stacks)
            trace.event(
                Kind.ALLOC, address, 1, stack, size, -size % 512, after=random.randrange(40)
            )
        for address in random.sample(slots, len(slots)):
            trace.event(Kind.FREE, address, 1, random.choice(stacks), after=random.randrange(40))


def write_synthetic(folder: Path, lengths: list[int]) -> list[Path]:
    """Half of 10,000 blocks stay live, and each step allocates and frees the other half."""
    random.seed(1)
    trace = MadeTrace(80 * GIB)
    stacks = make_stacks(trace)
    slots: list[int] = []
    for segment in range(SEGMENTS):
        start = (127 << 40) - segment * 32 * MIB
        trace.event(Kind.SEGMENT_ADD, start, 1, 0, SLOTS * SLOT_BYTES)
        slots += range(start, start + SLOTS * SLOT_BYTES, SLOT_BYTES)
    for address in slots[::2]:
        trace.event(Kind.ALLOC, address, 1, random.choice(stacks), SLOT_BYTES)
    trace.flush()
    head = HEADER + b"".join(map(pack, trace.chunks))

    began = trace.time
    add_steps(trace, stacks, slots[1::2])
    trace.flush()
    body = trace.chunks[-1][len(varints(2, began)) :]
    chunks = [
        pack(varints(2, began + number * (trace.time - began)) + body)
        for number in range(max(lengths) // CHUNK_EVENTS)
    ]
    paths = [folder / f"{length}.vrt" for length in lengths]
    for path, length in zip(paths, lengths):
        with path.open("wb") as file:
            file.writelines([head, *chunks[: length // CHUNK_EVENTS]])
    return paths


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_report(path: Path) -> Measurement:
    """GNU time measures the memory, because a child of our own starts at our size."""
    command = ["time", "--format=%M", str(VRAMTRACE), "report", "--json", str(path)]
    before = children_seconds()
    result = subprocess.run(command, capture_output=True, check=True, text=True)
    seconds = children_seconds() - before
    (process,) = json.loads(result.stdout)["processes"]
    assert process["self_check"]["contradictions"] == 0
    return Measurement(process["events"], seconds, int(result.stderr.split()[-1]) * 1024)


def measure(paths: dict[str, Path]) -> list[Measurement]:
    rounds = [[run_report(path) for path in paths.values()] for _ in range(RUNS)]
    results = []
    for name, runs in zip(paths, zip(*rounds)):
        seconds = sorted(run.seconds for run in runs)
        memory = max(run.memory for run in runs)
        result = Measurement(runs[0].events, statistics.median(seconds), memory)
        print(
            f"  {name:<12}{result.events:>13,} events  {result.seconds:5.2f} s "
            f"({seconds[0]:.2f} to {seconds[-1]:.2f})  "
            f"{result.events / result.seconds / 1e6:5.1f} million a second  "
            f"{result.memory / MIB:4.0f} MiB"
        )
        results.append(result)
    return results


def record_training(folder: Path) -> dict[str, Path]:
    python = os.environ.get("VRAMTRACE_TEST_PYTHON")
    if not python:
        print("  The recorded trace is skipped: VRAMTRACE_TEST_PYTHON is unset.")
        return {}
    script = EXAMPLES / "transformer.py"
    vramtrace("run", "-o", folder, "--simulate", "t4", "--", python, script, "--steps", 300)
    return {"transformer": folder}


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        short, long = write_synthetic(Path(name), [10**7, 10**8])
        results = measure(
            {"random": short, "random x10": long} | record_training(Path(name) / "run")
        )
    slowdown = results[1].seconds / results[0].seconds
    print(f"  Ten times the events take {slowdown:.1f} times as long.")
    is_met = slowdown <= MOST_SLOWDOWN_AT_TEN_TIMES and all(
        result.events / result.seconds >= LEAST_EVENTS_A_SECOND and result.memory < MOST_MEMORY
        for result in results
    )
    print("  Every target is met." if is_met else "  A target is missed.")
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
