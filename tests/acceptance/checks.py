"""The acceptance suite. Each check returns what it found, in a line. None uses managed memory."""

from __future__ import annotations

import csv
import json
import os
import re
import sys
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from support import (
    BUILD,
    EXAMPLES,
    GIB,
    MIB,
    PROGRAMS,
    ROOT,
    SIMULATOR,
    TRACER,
    Recorder,
    built_program,
    marked_line,
    run_program,
    vramtrace,
    vramtrace_json,
)

MOST_OVERHEAD = 0.25
MOST_PEAK_ERROR = 0.05

INTERPRETERS = {
    "torch": "VRAMTRACE_TEST_PYTHON",
    "jax": "VRAMTRACE_TEST_JAX",
    "cupy": "VRAMTRACE_TEST_CUPY",
}
COUNTED = PROGRAMS / "with_counters.py"
TRANSFORMER = COUNTED, EXAMPLES / "transformer.py", "--steps", 3
MBART = COUNTED, EXAMPLES / "mbart.py", "--steps", 2, "--batch-size", 1
JAX_STEPS = (PROGRAMS / "pools" / "jax_steps.py",)


class NotRunError(Exception):
    """Says what this machine lacks for a check."""


@dataclass
class Machine:
    scratch: Path
    is_rehearsal: bool
    gpu: str
    cuda: int
    profile: str | None

    @property
    def record(self):
        return Recorder(self.scratch, real_gpu=not self.is_rehearsal)


def python_with(module):
    variable = INTERPRETERS[module]
    named = os.environ.get(variable)
    if named and Path(named).exists():
        return named
    if not named and find_spec(module):
        return sys.executable
    raise NotRunError(f"set {variable} to a Python that has {module}")


def require_equal(ours, theirs):
    assert ours == theirs, f"vramtrace has {ours}, and the truth is {theirs}"


def runtime_calls(machine, linking, major):
    program = BUILD / "tests" / "programs" / "runtimes" / f"{linking}{major}"
    if not program.exists():
        raise NotRunError("it was not packed; `scripts/setup nvidia` installs it")
    if major > machine.cuda:
        raise NotRunError("the driver is too old for it")
    if linking == "static" and machine.is_rehearsal:
        raise NotRunError("a static runtime cannot run on the simulated GPU")
    return machine.record(program)


def runtime(linking, major, machine):
    source = PROGRAMS / "tracer" / "runtime_calls.c"
    run = runtime_calls(machine, linking, major)
    rows = csv.DictReader(run.text("export", "--format", "csv", "-o", "-").splitlines())
    found = [
        (int(row["requested_bytes"]), int(row["line"]))
        for row in rows
        if row["event"] in ("alloc", "direct_alloc")
    ]
    marks = {"malloc": 8, "async": 4, "second": 16}
    require_equal(found, [(size * MIB, marked_line(source, mark)) for mark, size in marks.items()])
    return f"{len(found)} allocations, each at its size and line"


def device_reset(machine):
    device = runtime_calls(machine, "shared", min(max(machine.cuda, 12), 13)).device()
    ledger = device["end"]["ledger"]
    assert device["peak_footprint_bytes"] >= 20 * MIB, "the program's 20 MiB are missing"
    require_equal((ledger["direct_bytes"], ledger["allocated_bytes"]), (0, 4 * MIB))
    return "plain memory ends, and stream-ordered memory stays"


def driver_pool(scenario, machine):
    run = machine.record(built_program("tracer/driver_pools"), scenario)
    lines = [line.split("\t") for line in run.result.stdout.splitlines()]
    told = {name: (int(used), int(reserved)) for name, used, reserved in lines}
    assert len(set(told.values())) > 1, "the driver's figures never changed"
    ours = {
        row["name"]: (row["peak_allocated_bytes"], row["peak_reserved_bytes"])
        for row in run.json("steps")["ranges"]
    }
    require_equal(ours, told)
    return f"used and reserved equal the driver's at {len(told)} moments"


def graph_capture(machine):
    """The program fails if the tracer spoils its capture, during which it runs out of memory."""
    run = machine.record(built_program("tracer/driver_pools"), "capture")
    require_equal(run.device()["ooms"], 1)
    return "the capture survives an OOM, which is recorded"


def capacity(way, machine):
    # `run --simulate --capacity` would shrink the simulated card, and leave the tracer untried.
    folder = machine.scratch / f"capacity-{way}"
    env = {"LD_PRELOAD": TRACER.name, "VRAMTRACE_OUTPUT": folder, "VRAMTRACE_CAPACITY": "4GiB"}
    command = built_program("tracer/card_totals"), "fill", way
    if machine.is_rehearsal:
        result = run_program(
            *command, env=env | {"LD_LIBRARY_PATH": f"{TRACER.parent}:{SIMULATOR}"}
        )
    else:
        result = vramtrace("run", "-o", folder, "--capacity", "4GiB", "--", *command)
    told = json.loads(result.stdout)
    (oom,) = vramtrace_json("explain", folder)["ooms"]
    require_equal([*told["totals"], told["nvml_total"]], [4 * GIB] * 3)
    require_equal((oom["cause"], told["count"]), ("capacity", told["free_before"] // (256 * MIB)))
    return f"a 4 GiB card takes {told['count']} blocks of 256 MiB, and then fails"


def peaks_of(device):
    return [device[f"peak_{name}_bytes"] for name in ("requested", "allocated", "reserved")]


def describe(device):
    peak = device["peak_allocated_bytes"]
    return f"{device['allocations']:,} allocations and a peak of {peak:,} bytes, as it counts them"


def pytorch_features(machine):
    run = machine.record(python_with("torch"), PROGRAMS / "tracer" / "torch_features.py")
    device, told = run.device(), run.printed()
    require_equal([device["allocations"], *peaks_of(device)], [told["allocations"], *told["peaks"]])
    return describe(device)


def compare_with_pytorch(run):
    device, stats = run.device(), run.printed()["stats"]
    keys = ["allocation.all.allocated", "num_ooms"]
    keys += [f"{name}_bytes.all.peak" for name in ("requested", "allocated", "reserved")]
    ours = [device["allocations"], device["ooms"], *peaks_of(device)]
    require_equal(ours, [stats[key] for key in keys])
    return describe(device)


def pytorch_training(machine):
    return compare_with_pytorch(machine.record(python_with("torch"), *TRANSFORMER))


def pytorch_oom(machine):
    command = python_with("torch"), *TRANSFORMER, "--batch-size", 128
    env = {"PYTORCH_CUDA_ALLOC_CONF": "expandable_segments:True"}
    run = machine.record(*command, capacity="2GiB", env=env, status=1)
    (oom,) = run.json("explain")["ooms"]
    require_equal(oom["cause"], "capacity")
    return compare_with_pytorch(run)


def jax(machine):
    run = machine.record(python_with("jax"), *JAX_STEPS)
    device, told = run.device(), run.printed()
    theirs = [told[key] for key in ("num_allocs", "peak_bytes_in_use", "peak_pool_bytes")]
    require_equal([device["allocations"], *peaks_of(device)[1:]], theirs)
    return describe(device)


def cupy(machine):
    pools = PROGRAMS / "pools"
    binding = pools / "cupy_runtime.py", built_program("pools/libcupy_runtime.so")
    words = *(binding if machine.is_rehearsal else ()), pools / "cupy_pool.py", "--no-managed"
    run = machine.record(python_with("cupy"), *words, capacity="2GiB")
    device, told = run.device(), run.printed()
    theirs = [told[key] for key in ("allocations", "peak_allocated", "peak_reserved")]
    require_equal([device["allocations"], *peaks_of(device)[1:]], theirs)
    require_equal(device["peak_managed_bytes"], 0)
    return describe(device)


def overhead(machine):
    """The workload's steps are small, so the host is their bottleneck, which is the worst case."""
    workload = python_with("torch"), ROOT / "bench" / "workloads" / "training_bursts.py"
    simulate = ["--simulate", "t4"] if machine.is_rehearsal else []
    bursts = "10\n" * 8

    def best_cost(result):
        totals = [json.loads(line) for line in result.stdout.splitlines()]
        return min(
            1e6
            * (after["seconds"] - before["seconds"])
            / (after["allocations"] - before["allocations"])
            for before, after in zip(totals, totals[1:])
        )

    if machine.is_rehearsal:
        plain = best_cost(vramtrace("run", *simulate, "--no-record", "--", *workload, stdin=bursts))
    else:
        plain = best_cost(run_program(*workload, stdin=bursts))
    output = "-o", machine.scratch / "overhead"
    traced = best_cost(vramtrace("run", *simulate, *output, "--", *workload, stdin=bursts))
    share = traced / plain - 1
    detail = f"{share:+.0%} of CPU time: {plain:.1f} us an allocation untraced, {traced:.1f} traced"
    if machine.is_rehearsal:
        raise NotRunError(f"measured, but judged only on hardware: {detail}")
    assert share <= MOST_OVERHEAD, detail
    return detail


def profile_for(machine):
    """The profiles are named after words in the cards' names."""
    if machine.profile:
        return machine.profile
    name = machine.gpu.lower().replace("rtx ", "rtx")
    if "a100" in name:
        return "a100-40gb" if "40gb" in name else "a100-80gb"
    found = re.search(r"\b([pv]100|[tl]4|a10g|h[12]00|rtx(30[69]0|4090))\b", name)
    if not found:
        raise NotRunError("no simulated GPU has this card's name: give the closest as --profile")
    return found[0]


def simulated_peaks(module, words, machine, needs=None):
    command, profile = (python_with(module), *words), profile_for(machine)
    if needs and run_program(command[0], "-c", f"import {needs}", status=None).returncode:
        raise NotRunError(f"that Python lacks {needs}")
    real = machine.record(*command).device()
    simulated = Recorder(machine.scratch / "simulated")(*command, gpu=profile).device()
    errors = {
        name: simulated[f"peak_{name}_bytes"] / real[f"peak_{name}_bytes"] - 1
        for name in ("allocated", "reserved")
    }
    detail = f"{profile}: " + ", ".join(f"{name} {error:+.1%}" for name, error in errors.items())
    assert max(map(abs, errors.values())) <= MOST_PEAK_ERROR, detail
    return detail


CHECKS = {
    **{
        f"runtime: {linking}, CUDA {major}": partial(runtime, linking, major)
        for linking in ("shared", "static")
        for major in (12, 13)
    },
    "runtime: cudaDeviceReset": device_reset,
    "async pool: default": partial(driver_pool, "default"),
    "async pool: own": partial(driver_pool, "own"),
    "graph: memory nodes": partial(driver_pool, "graph"),
    "graph: capture": graph_capture,
    **{f"capacity: {way}": partial(capacity, way) for way in ("plain", "virtual", "async")},
    "PyTorch: streams, graphs, pools": pytorch_features,
    "PyTorch: training": pytorch_training,
    "PyTorch: OOM, expandable": pytorch_oom,
    "JAX: training": jax,
    "CuPy: pool": cupy,
    "overhead": overhead,
    "simulated peaks: transformer": partial(simulated_peaks, "torch", TRANSFORMER),
    "simulated peaks: mBART": partial(simulated_peaks, "torch", MBART, needs="transformers"),
    "simulated peaks: JAX": partial(simulated_peaks, "jax", JAX_STEPS),
}
