"""Checks that run a framework. Each returns what it found, in a line."""

import json
from functools import partial

from acceptance.machine import (
    OWN_PROGRAMS,
    SIMULATED,
    NotRunError,
    python_with,
    require_equal,
)
from support import EXAMPLES, MIB, PROGRAMS, ROOT, VRAMTRACE, Recorder, run_program

MOST_OVERHEAD = 0.25
MOST_PEAK_ERROR = 0.05

COUNTED = PROGRAMS / "with_counters.py"
TRANSFORMER = COUNTED, EXAMPLES / "transformer.py", "--steps", 3
MBART = COUNTED, EXAMPLES / "mbart.py", "--steps", 2, "--batch-size", 1
JAX_STEPS = (PROGRAMS / "pools" / "jax_steps.py",)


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
    """The logits take 3.2 GiB, so they fit once and not twice, whatever the context's size."""
    sizes = "--batch-size", 128, "--layers", 1, "--vocabulary", 52_000
    env = {"PYTORCH_CUDA_ALLOC_CONF": "expandable_segments:True"}
    run = machine.record(
        python_with("torch"), *TRANSFORMER, *sizes, capacity="6GiB", env=env, status=1
    )
    (oom,) = run.json("explain")["ooms"]
    require_equal(oom["cause"], "capacity")
    return f"{oom['excess_bytes'] // MIB} MiB over; {compare_with_pytorch(run)}"


def nccl(machine):
    """What NCCL holds shows in what the driver gets back when its communicator ends."""
    run = machine.record(python_with("torch"), OWN_PROGRAMS / "one_rank.py")
    device, told = run.device(), run.printed()
    peak, stats = device["allocated_peak"], told["stats"]
    held = sum(site["bytes"] for site in peak["direct_by"] if site["library"] == "NCCL")
    assert held, f"nothing is put down to NCCL: {peak['direct_by']}"
    before, after = (
        moment["ledger"]["direct_bytes"] + moment["ledger"]["reserved_bytes"]
        for moment in (peak, device["end"])
    )
    detail = (
        f"NCCL holds {held // MIB} MiB; of the driver's {told['released'] // MIB} MiB at its end"
    )
    detail += f", {(before - after) // MIB} are recorded"
    assert abs(before - after - told["released"]) <= 8 * MIB + held // 10, detail
    # Its probes of the driver are no retries, and its own small pool hides nothing.
    (headroom,) = run.json("explain")["headroom"]
    require_equal(headroom["retries"], stats["num_alloc_retries"])
    assert peak["ledger"]["stranded_bytes"] is not None, "the stranded bytes are unknown"
    return detail


def jax(machine):
    run = machine.record(python_with("jax"), *JAX_STEPS)
    device, told = run.device(), run.printed()
    theirs = [told[key] for key in ("num_allocs", "peak_bytes_in_use", "peak_pool_bytes")]
    require_equal([device["allocations"], *peaks_of(device)[1:]], theirs)
    return describe(device)


def cupy(machine):
    words = PROGRAMS / "pools" / "cupy_pool.py", "--no-managed"
    run = machine.record(python_with("cupy"), *words, capacity="2GiB")
    device, told = run.device(), run.printed()
    theirs = [told[key] for key in ("allocations", "peak_allocated", "peak_reserved")]
    require_equal([device["allocations"], *peaks_of(device)[1:]], theirs)
    require_equal(device["peak_managed_bytes"], 0)
    return describe(device)


def rmm(machine):
    """RMM's own way to get memory needs a real driver, so a rehearsal takes another."""
    upstream = ["driver"] if machine.is_rehearsal else []
    run = machine.record(python_with("rmm"), PROGRAMS / "engines" / "rmm_pool.py", *upstream)
    device = run.device()
    require_equal([device["allocations"], *peaks_of(device)[1:]], run.printed())
    require_equal(device["ooms"], 1)
    return describe(device)


def overhead(machine):
    """The workload's steps are small, so the host is their bottleneck, which is the worst case."""
    workload = python_with("torch"), ROOT / "bench" / "workloads" / "training_bursts.py"
    bursts = "10\n" * 8

    def best_cost(result):
        totals = [json.loads(line) for line in result.stdout.splitlines()]
        return min(
            1e6
            * (after["seconds"] - before["seconds"])
            / (after["allocations"] - before["allocations"])
            for before, after in zip(totals, totals[1:])
        )

    simulate = ["--simulate", machine.stand_in] if machine.is_rehearsal else []
    tracing = VRAMTRACE, "run", *simulate, "-o", machine.scratch / "overhead", "--"
    plain, traced = (
        best_cost(run_program(*before, *workload, stdin=bursts, env=machine.env))
        for before in (machine.untraced, tracing)
    )
    share = traced / plain - 1
    detail = f"{share:+.0%} of CPU time: {plain:.1f} us an allocation untraced, {traced:.1f} traced"
    if machine.is_rehearsal:
        raise NotRunError(f"measured, but judged only on hardware: {detail}")
    assert share <= MOST_OVERHEAD, detail
    return detail


def simulated_peaks(module, words, machine, needs=None):
    command, profile = (python_with(module), *words), machine.required_profile()
    look = f"from importlib.util import find_spec; exit(not find_spec({needs!r}))"
    if needs and run_program(command[0], "-c", look, status=None).returncode:
        raise NotRunError(f"that Python lacks {needs}")
    real = machine.record(*command).device()
    total = real["end"]["ledger"]["capacity_bytes"]
    recorder = Recorder(machine.scratch / "simulated")
    simulated = recorder(*command, gpu=profile, capacity=total, env=SIMULATED).device()
    errors = {
        name: simulated[f"peak_{name}_bytes"] / real[f"peak_{name}_bytes"] - 1
        for name in ("allocated", "reserved")
    }
    detail = f"{profile}: " + ", ".join(f"{name} {error:+.1%}" for name, error in errors.items())
    assert max(map(abs, errors.values())) <= MOST_PEAK_ERROR, detail
    return detail


FRAMEWORK_CHECKS = {
    "PyTorch: streams, graphs, pools": pytorch_features,
    "PyTorch: training": pytorch_training,
    "PyTorch: OOM, expandable": pytorch_oom,
    "PyTorch: NCCL, one rank": nccl,
    "JAX: training": jax,
    "CuPy: pool": cupy,
    "RMM: pool": rmm,
    "overhead": overhead,
    "simulated peaks: transformer": partial(simulated_peaks, "torch", TRANSFORMER),
    "simulated peaks: mBART": partial(simulated_peaks, "torch", MBART, needs="transformers"),
    "simulated peaks: JAX": partial(simulated_peaks, "jax", JAX_STEPS),
}
