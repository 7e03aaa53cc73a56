"""How large and slow the page of a long trace is. Fails if a target is missed."""

from __future__ import annotations

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench.analyzer import children_seconds, write_synthetic
from support import VRAMTRACE
from support.browser import WHY_SKIPPED, chromium, chromium_path, wait_until_drawn
from support.page import readout

RUNS = 3
MOST_BYTES = 10**7
MOST_SECONDS = 2


def draw(path: Path) -> tuple[list[float], list[float], int]:
    """Each run's seconds, the CPU seconds of the page's process, and the peak that is shown."""
    seconds, cpu_seconds = [], []
    with chromium() as browser:
        for _ in range(RUNS):
            page = browser.new_page(viewport={"width": 1280, "height": 900})
            devtools = page.context.new_cdp_session(page)
            devtools.send("Performance.enable")
            began = time.monotonic()
            page.goto(path.as_uri())
            wait_until_drawn(page)
            seconds.append(time.monotonic() - began)
            metrics = devtools.send("Performance.getMetrics")["metrics"]
            cpu_seconds += [each["value"] for each in metrics if each["name"] == "ProcessTime"]
            peak = readout(page, "allocated")
            page.close()
    return seconds, cpu_seconds, peak


def spread(seconds: list[float]) -> str:
    return f"{statistics.median(seconds):.2f} s ({min(seconds):.2f} to {max(seconds):.2f})"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=10**8)
    events = parser.parse_args().events
    if not chromium_path():
        print(f"  Skipped: {WHY_SKIPPED}.")
        return 0
    with tempfile.TemporaryDirectory() as name:
        (trace,) = write_synthetic(Path(name), [events])
        path = Path(name) / "page.html"
        before = children_seconds()
        # On a busy machine this outlasts the time limit of the tests' helper.
        output = subprocess.check_output([VRAMTRACE, "report", "--json", trace, "--html", path])
        (device,) = json.loads(output)["devices"]
        writing = children_seconds() - before
        size = path.stat().st_size
        seconds, cpu_seconds, peak = draw(path)
    print(f"  {events:,} events give {size / 1e6:.1f} MB, in {writing:.0f} s of CPU time.")
    print(f"  It draws in {spread(seconds)}, with {spread(cpu_seconds)} of CPU time.")
    print(f"  The chart's peak is {peak:,} bytes, and report's {device['peak_allocated_bytes']:,}.")
    is_met = (
        size < MOST_BYTES
        and statistics.median(seconds) <= MOST_SECONDS
        and peak == device["peak_allocated_bytes"]
    )
    print("  Every target is met." if is_met else "  A target is missed.")
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
