"""Checks vramtrace on this machine's GPU, and prints one table. It needs only Python itself."""

from __future__ import annotations

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from acceptance.checks import CHECKS, Machine, NotRunError
from support.hardware import NoGpuError, first_gpu

MOST_SECONDS = 300
WIDEST_DETAIL = 110


def run_check(check, machine):
    try:
        return "ok", check(machine)
    except NotRunError as reason:
        return "not run", str(reason)
    except (AssertionError, LookupError, ValueError, OSError, subprocess.TimeoutExpired) as error:
        return "FAILED", f"{type(error).__name__}: {error}"


def print_row(name, result, seconds, detail):
    first_line = detail.partition("\n")[0][:WIDEST_DETAIL]
    print(f"{name:<34}{result:<9}{seconds:>7}  {first_line}", flush=True)


def run_checks(names, machine):
    results = Counter()
    failures = []
    began = time.monotonic()
    print_row("check", "result", "seconds", "")
    for name in names:
        started = time.monotonic()
        result, detail = run_check(CHECKS[name], machine)
        print_row(name, result, f"{time.monotonic() - started:.1f}", detail)
        results[result] += 1
        if result == "FAILED":
            failures.append(f"\n== {name}\n{detail}")
    seconds = time.monotonic() - began
    is_late = seconds > MOST_SECONDS and not machine.is_rehearsal
    passed = results["ok"] > 0 and not failures and not is_late
    counts = f"{results['ok']} ok, {results['FAILED']} failed, {results['not run']} not run"
    counts += f"; over {MOST_SECONDS} s" if is_late else ""
    print_row("all", "ok" if passed else "FAILED", f"{seconds:.1f}", counts)
    for failure in failures:
        print(failure, file=sys.stderr)
    return passed


def main():
    parser = argparse.ArgumentParser(prog="run", description=__doc__)
    parser.add_argument("--rehearse", action="store_true", help="use the simulated GPU instead")
    parser.add_argument("--profile", help="the simulated GPU to compare with; by default, by name")
    parser.add_argument("only", nargs="*", help="run the checks whose names contain one of these")
    options = parser.parse_args()
    names = [name for name in CHECKS if any(word in name for word in options.only or [""])]
    if not names:
        parser.error(f"no check has such a name; they are: {'; '.join(CHECKS)}")

    try:
        gpu, cuda = ("Tesla T4", 13) if options.rehearse else first_gpu()
    except NoGpuError as reason:
        sys.exit(f"There is no GPU here: {reason}. --rehearse uses the simulated one.")
    print(f"A rehearsal on a simulated {gpu}" if options.rehearse else f"{gpu}, CUDA {cuda} driver")
    scratch = Path(tempfile.mkdtemp(prefix="vramtrace-suite-"))
    if not run_checks(names, Machine(scratch, options.rehearse, gpu, cuda, options.profile)):
        sys.exit(f"The traces are in {scratch}")
    shutil.rmtree(scratch)


if __name__ == "__main__":
    main()
