"""How `report` does on a large job, against its traces one by one. Fails if a target is missed."""

from __future__ import annotations

import argparse
import os
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter

from support import GIB, MIB, VRAMTRACE, run_program
from support.long_trace import packed_history
from support.made_trace import HEADER, Kind, MadeTrace, stored_frame

EVENTS = 1_000_000
CORES = 2
MOST_MEMORY = GIB
MOST_SHARE_OF_SINGLE_TIMES = 0.6


@dataclass
class Measurement:
    seconds: float
    cpu_seconds: float
    memory: int
    text: str


def write_job(folder: Path, ranks: int) -> list[Path]:
    """The traces differ only in their first chunk, which names the rank and the host."""
    trace = MadeTrace(80 * GIB)
    for key, value in ("rank", "####"), ("host", "node####"), ("world_size", str(ranks)):
        trace.define(Kind.PROPERTY, key, value)
    trace.flush()
    identity = trace.chunks.pop()
    head, chunks = packed_history(trace, EVENTS, is_loop=True)
    trace.event(Kind.END, 1, after=EVENTS * 40)
    trace.flush()
    history = b"".join([head, *chunks, stored_frame(trace.chunks[-1])])
    paths = [folder / f"rank{rank}.vrt" for rank in range(ranks)]
    for rank, path in enumerate(paths):
        path.write_bytes(HEADER + stored_frame(identity.replace(b"####", b"%04d" % rank)) + history)
    return paths


def report(path: Path) -> Measurement:
    began = perf_counter()
    result = run_program("time", "--format=%U %S %M", VRAMTRACE, "report", path)
    seconds = perf_counter() - began
    user, system, kibibytes = result.stderr.split()
    assert "Note" not in result.stdout, result.stdout
    return Measurement(seconds, float(user) + float(system), int(kibibytes) * 1024, result.stdout)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ranks", type=int, default=1024)
    ranks = parser.parse_args().ranks
    if not 2 <= ranks <= 10_000:
        parser.error("--ranks takes 2 to 10,000")
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])

    with tempfile.TemporaryDirectory() as name:
        paths = write_job(Path(name), ranks)
        # Half come before and half after, so that a drift in the machine's speed evens out.
        singles = [report(path) for path in paths[::2]]
        job = report(Path(name))
        singles += [report(path) for path in paths[1::2]]
    assert f"Peaks of {ranks:,} processes" in job.text

    seconds = sum(single.seconds for single in singles)
    rows = {
        "one by one": Measurement(
            seconds,
            sum(single.cpu_seconds for single in singles),
            max(single.memory for single in singles),
            "",
        ),
        "the folder": job,
    }
    for label, row in rows.items():
        print(
            f"  {ranks:,} ranks, {label}  {row.seconds:6.1f} s  {row.cpu_seconds:6.1f} s of CPU  "
            f"{row.memory / MIB:4.0f} MiB"
        )
    print(f"  The folder takes {job.seconds / seconds:.2f} times the sum of the single times.")
    is_met = job.memory < MOST_MEMORY and job.seconds <= MOST_SHARE_OF_SINGLE_TIMES * seconds
    print("  Every target is met." if is_met else "  A target is missed.")
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
