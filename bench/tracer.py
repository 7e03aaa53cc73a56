"""What the tracer costs PyTorch transformer training, beside PyTorch's own recorder.

Three processes train on the simulated GPU and take turns at short bursts, so that the machine's
drift hits them alike. Each burst is compared with the untraced one next to it.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from support import MIB, ROOT, VRAMTRACE

WORKLOAD = ROOT / "bench" / "workloads" / "training_bursts.py"
WARM_UP_STEPS = 20
BURST_STEPS = 20
LONG_RUN_ALLOCATIONS = 1_000_000
SLOW_STEPS = 300
PLAIN, TRACED, HISTORY = "untraced", "vramtrace", "_record_memory_history()"

Totals = dict[str, float]


class Trainer:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        self.process = process
        self.totals: Totals = {}

    def train(self, steps: int) -> Totals:
        """Returns how much each of the workload's totals grew."""
        assert self.process.stdin
        assert self.process.stdout
        print(steps, file=self.process.stdin, flush=True)
        before, self.totals = self.totals, json.loads(self.process.stdout.readline())
        return {k: v - before.get(k, 0) for k, v in self.totals.items()}


@contextmanager
def trainer(
    mode: str, folder: Path, wrapper: Sequence[str] = (), flags: Sequence[str] = ()
) -> Iterator[Trainer]:
    command: list[str | Path] = [VRAMTRACE, "run", "--simulate", "a100-80gb"]
    command += ["--force", "-o", folder] if mode == TRACED else ["--no-record"]
    command += ["--", *wrapper, os.environ["VRAMTRACE_TEST_PYTHON"], WORKLOAD, *flags]
    command += ["--record-history"] if mode == HISTORY else []
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True
    ) as process:
        started = Trainer(process)
        started.train(WARM_UP_STEPS)
        yield started


def measure_bursts(folder: Path, launches: int, bursts: int) -> dict[str, list[float]]:
    """The CPU microseconds of an allocation in each burst, by mode."""
    costs: dict[str, list[float]] = {PLAIN: [], TRACED: [], HISTORY: []}
    modes = list(costs)
    for _ in range(launches):
        with ExitStack() as stack:
            trainers = {mode: stack.enter_context(trainer(mode, folder)) for mode in modes}
            for burst in range(bursts):
                for mode in modes[burst % 3 :] + modes[: burst % 3]:
                    grown = trainers[mode].train(BURST_STEPS)
                    costs[mode].append(1e6 * grown["seconds"] / grown["allocations"])
    return costs


def report_time(costs: dict[str, list[float]]) -> float:
    """Prints what each recorder adds, and returns ours as a share of PyTorch's."""
    plain = statistics.median(costs[PLAIN])
    print(f"CPU time for an allocation and its free: {plain:.2f} us untraced")
    medians = {}
    for mode in (TRACED, HISTORY):
        added = [cost - base for cost, base in zip(costs[mode], costs[PLAIN])]
        low, medians[mode], high = statistics.quantiles(added, n=4)
        print(f"  {mode} adds {medians[mode]:.2f} us (quartiles {low:.2f} to {high:.2f})")
    share = medians[TRACED] / medians[HISTORY]
    print(f"  share: {share:.2f}")
    return share


def count_instructions(mode: str, folder: Path) -> float:
    """For each allocation, in all threads. Callgrind needs no hardware counters, which VMs lack."""
    folder.mkdir(exist_ok=True)
    counts = folder / "counts"
    callgrind = [
        "valgrind",
        "--tool=callgrind",
        "--instr-atstart=no",
        f"--callgrind-out-file={counts}",
    ]
    with trainer(mode, folder, callgrind) as counted:

        def switch(position: str) -> None:
            pid = str(counted.totals["pid"])
            subprocess.run(
                ["callgrind_control", f"--instr={position}", pid], check=True, capture_output=True
            )

        switch("on")
        allocations = counted.train(BURST_STEPS)["allocations"]
        switch("off")
    (total,) = re.findall(r"^totals: (\d+)", counts.read_text(), re.MULTILINE)
    return int(total) / allocations


def report_instructions(folder: Path) -> None:
    if not shutil.which("valgrind"):
        print("Instructions: not counted; install valgrind")
        return
    plain, traced, history = (count_instructions(mode, folder) for mode in (PLAIN, TRACED, HISTORY))
    print(f"Instructions for an allocation and its free: {plain:,.0f} untraced")
    print(f"  {TRACED} adds {traced - plain:,.0f}\n  {HISTORY} adds {history - plain:,.0f}")
    print(f"  share: {(traced - plain) / (history - plain):.2f}")


def bytes_per_allocation(folder: Path, finished: Trainer) -> float:
    return sum(path.stat().st_size for path in folder.iterdir()) / finished.totals["allocations"]


def measure_long_run(folder: Path) -> tuple[float, list[float]]:
    """Trace bytes an allocation, and the memory added after a tenth of the run and after all."""
    with trainer(PLAIN, folder) as plain, trainer(TRACED, folder) as traced:
        steps = round(LONG_RUN_ALLOCATIONS / traced.train(1)["allocations"]) + 1
        added = []
        for length in (steps // 10, steps - steps // 10):
            plain.train(length)
            traced.train(length)
            added.append(traced.totals["resident_bytes"] - plain.totals["resident_bytes"])
    return bytes_per_allocation(folder, traced), added


def measure_slow_steps(folder: Path, *flags: str) -> float:
    with trainer(TRACED, folder, flags=["--slow", *flags]) as traced:
        traced.train(SLOW_STEPS)
    return bytes_per_allocation(folder, traced)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--launches", type=int, default=5)
    parser.add_argument("--bursts", type=int, default=12)
    parser.add_argument("--instructions", action=argparse.BooleanOptionalAction, default=True)
    arguments = parser.parse_args()
    if "VRAMTRACE_TEST_PYTHON" not in os.environ:
        parser.error("set VRAMTRACE_TEST_PYTHON to a Python that has PyTorch")

    with tempfile.TemporaryDirectory() as scratch:
        costs = measure_bursts(Path(scratch, "bursts"), arguments.launches, arguments.bursts)
        share = report_time(costs)
        if arguments.instructions:
            report_instructions(Path(scratch, "counted"))
        trace_bytes, added = measure_long_run(Path(scratch, "long"))
        steady = measure_slow_steps(Path(scratch, "steady"))
        varying = measure_slow_steps(Path(scratch, "varying"), "--varying")
    print(f"Trace: {trace_bytes:.2f} bytes for each allocation and its free")
    print(f"  in steps of 300 ms: {steady:.2f}; with varying shapes, {varying:.2f}")
    print(f"Memory added: {added[0] / MIB:.1f} MiB; at ten times the length, {added[1] / MIB:.1f}")
    met = share <= 1 / 5 and max(trace_bytes, steady) <= 2.5 and varying <= 6
    met &= max(added) <= 16 * MIB
    print("All targets are met" if met else "A target is missed")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
