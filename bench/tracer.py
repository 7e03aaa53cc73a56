"""What the tracer costs PyTorch transformer training, beside PyTorch's own recorder.

Three processes train on the simulated GPU and take turns at short bursts, so that the machine's
drift hits them alike. Each burst is compared with the untraced one next to it.
"""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from support import MIB, ROOT, VRAMTRACE

WORKLOAD = ROOT / "bench" / "workloads" / "training_bursts.py"
WARM_UP_STEPS = 20
BURST_STEPS = 20
LONG_RUN_ALLOCATIONS = 1_000_000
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
        return {k: v - before.get(k, 0) for k, v in self.totals.items() if v is not None}


@contextmanager
def trainer(mode: str, folder: Path) -> Iterator[Trainer]:
    command: list[str | Path] = [VRAMTRACE, "run", "--simulate", "a100-80gb"]
    command += ["--force", "-o", folder] if mode == TRACED else ["--no-record"]
    command += ["--", os.environ["VRAMTRACE_TEST_PYTHON"], WORKLOAD]
    command += ["--record-history"] if mode == HISTORY else []
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True
    ) as process:
        started = Trainer(process)
        started.train(WARM_UP_STEPS)
        yield started


def measure_bursts(folder: Path, launches: int, bursts: int) -> dict[str, list[Totals]]:
    """The cost of an allocation in each burst, by mode."""
    costs: dict[str, list[Totals]] = {PLAIN: [], TRACED: [], HISTORY: []}
    modes = list(costs)
    for _ in range(launches):
        with ExitStack() as stack:
            trainers = {mode: stack.enter_context(trainer(mode, folder)) for mode in modes}
            for burst in range(bursts):
                for mode in modes[burst % 3 :] + modes[: burst % 3]:
                    grown = trainers[mode].train(BURST_STEPS)
                    costs[mode].append({k: v / grown["allocations"] for k, v in grown.items()})
    return costs


def report_cost(costs: dict[str, list[Totals]], key: str, scale: float, unit: str) -> float:
    """Prints what each recorder adds, and returns ours as a share of PyTorch's."""
    plain = [burst[key] * scale for burst in costs[PLAIN]]
    print(f"{unit} for each allocation and its free: {statistics.median(plain):,.2f} untraced")
    medians = {}
    for mode in (TRACED, HISTORY):
        added = [burst[key] * scale - base for burst, base in zip(costs[mode], plain)]
        low, medians[mode], high = statistics.quantiles(added, n=4)
        print(f"  {mode} adds {medians[mode]:,.2f} (quartiles {low:,.2f} to {high:,.2f})")
    share = medians[TRACED] / medians[HISTORY]
    print(f"  share: {share:.3f}")
    return share


def measure_long_run(folder: Path) -> tuple[float, list[float]]:
    """Trace bytes for each allocation, and the memory added after a tenth of the run and after all."""
    with trainer(PLAIN, folder) as plain, trainer(TRACED, folder) as traced:
        steps = round(LONG_RUN_ALLOCATIONS / traced.train(1)["allocations"]) + 1
        added = []
        for length in (steps // 10, steps - steps // 10):
            plain.train(length)
            traced.train(length)
            added.append(traced.totals["resident_bytes"] - plain.totals["resident_bytes"])
    size = sum(trace.stat().st_size for trace in folder.glob("*.vrt"))
    return size / traced.totals["allocations"], added


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--launches", type=int, default=5)
    parser.add_argument("--bursts", type=int, default=12)
    arguments = parser.parse_args()
    if "VRAMTRACE_TEST_PYTHON" not in os.environ:
        parser.error("set VRAMTRACE_TEST_PYTHON to a Python that has PyTorch")

    with tempfile.TemporaryDirectory() as scratch:
        costs = measure_bursts(Path(scratch, "bursts"), arguments.launches, arguments.bursts)
        share = report_cost(costs, "seconds", 1e6, "CPU microseconds")
        if "instructions" in costs[PLAIN][0]:
            report_cost(costs, "instructions", 1, "Instructions")
        else:
            print("Instructions: not counted, since this machine has no performance counters")
        trace_bytes, added = measure_long_run(Path(scratch, "long"))
    print(f"Trace: {trace_bytes:.2f} bytes for each allocation and its free")
    print(f"Memory added: {added[0] / MIB:.1f} MiB, and {added[1] / MIB:.1f} MiB at ten times the length")
    met = share <= 1 / 3 and trace_bytes <= 6 and max(added) <= 32 * MIB
    print("All targets are met" if met else "A target is missed")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
