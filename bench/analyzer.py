"""How fast `report` reads a trace, and in how much memory. Fails if a target is missed."""

from __future__ import annotations

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from support import EXAMPLES, GIB, MIB, VRAMTRACE, vramtrace
from support.long_trace import CHUNK_EVENTS, packed_history
from support.made_trace import HEADER, MadeTrace

RUNS = 3
LEAST_EVENTS_A_SECOND = 10e6
MOST_MEMORY = 512 * MIB
MOST_SLOWDOWN_AT_TEN_TIMES = 11


@dataclass
class Measurement:
    events: int
    seconds: float
    memory: int


def write_synthetic(folder: Path, lengths: list[int]) -> list[Path]:
    """Random steps are harder to unpack and to predict than a loop."""
    head, chunks = packed_history(MadeTrace(80 * GIB), max(lengths), is_loop=False)
    paths = [folder / f"{length}.vrt" for length in lengths]
    for path, length in zip(paths, lengths):
        with path.open("wb") as file:
            file.writelines([HEADER, head, *chunks[: length // CHUNK_EVENTS]])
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
