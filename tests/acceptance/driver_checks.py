"""Checks that need only the driver. Each returns what it found, in a line."""

import csv
import json
import os
import re
import sys
from functools import partial

from acceptance.machine import OWN_PROGRAMS, NotRunError, require_equal
from support import (
    BUILD,
    GIB,
    MIB,
    PROGRAMS,
    SIMULATOR,
    TRACER,
    built_program,
    marked_line,
    run_program,
    vramtrace,
    vramtrace_json,
)

RUNTIMES = BUILD / "tests" / "programs" / "runtimes"
ON_THE_CARD = OWN_PROGRAMS / "on_the_card.py"

# The card's figures and NVML's differ by the driver's own tables.
DRIVERS_OWN = 64 * MIB


def require_close(what, ours, theirs, slack):
    is_close = ours is not None and abs(ours - theirs) <= slack
    assert is_close, f"for {what} vramtrace has {ours}, and the truth is {theirs}"


def packed(path):
    if not path.exists():
        raise NotRunError("NVIDIA's runtime was not packed; `scripts/setup nvidia` installs it")
    return path


def runtime(linking, major, machine):
    program = packed(RUNTIMES / f"{linking}{major}")
    if major > machine.cuda:
        raise NotRunError("the driver is too old for it")
    source = PROGRAMS / "tracer" / "runtime_calls.c"
    run = machine.record(program)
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
    library = packed(RUNTIMES / f"libcudart.so.{min(max(machine.cuda, 12), 13)}")
    run = machine.record(sys.executable, ON_THE_CARD, "reset", library)
    device, told = run.device(), run.printed()
    ledger = device["end"]["ledger"]
    assert device["peak_footprint_bytes"] >= 320 * MIB, "the program's 320 MiB are missing"
    require_close("plain memory", ledger["direct_bytes"], told["plain"], DRIVERS_OWN)
    require_equal(ledger["allocated_bytes"], told["pooled"])
    plain, pooled = ledger["direct_bytes"] // MIB, told["pooled"] // MIB
    return f"{plain} MiB of plain memory and {pooled} of stream-ordered stay, as the driver says"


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
        env |= machine.env | {"LD_LIBRARY_PATH": f"{TRACER.parent}:{SIMULATOR}"}
        result = run_program(*command, env=env)
    else:
        words = "run", "-o", folder, "--capacity", "4GiB", "--", *command
        result = vramtrace(*words, env=machine.env)
    told = json.loads(result.stdout)
    (oom,) = vramtrace_json("explain", folder)["ooms"]
    require_equal([*told["totals"], told["nvml_total"]], [4 * GIB] * 3)
    require_equal(oom["cause"], "capacity")
    taken = told["free_before"] - told["free_after"]
    require_close("the blocks", told["count"] * 256 * MIB, taken, DRIVERS_OWN)
    assert told["free_after"] < 256 * MIB, f"it failed with {told['free_after']} bytes free"
    return f"a 4 GiB card takes {told['count']} blocks of 256 MiB, and then fails"


def neighbour(machine):
    """The program runs out of memory alone, and again beside a process that holds 4 GiB."""
    run = machine.record(sys.executable, ON_THE_CARD, "neighbour")
    told, ooms = run.printed(), run.json("explain")["ooms"]
    require_equal(len(ooms), 2)
    for oom, free, others in zip(ooms, told["free"], told["others"]):
        ledger = oom["ledger"]
        require_close("free", ledger["free_bytes"], free, 4 * MIB)
        require_close("unseen", ledger["unseen_bytes"], told["own"] + others, DRIVERS_OWN)
        if told["is_listed"]:
            require_close("untracked", ledger["untracked_bytes"], told["own"], DRIVERS_OWN)
            require_close("other processes", ledger["other_processes_bytes"], others, DRIVERS_OWN)
    if not told["is_listed"]:
        raise NotRunError("the sum is right, but NVML lists no process here to tell its parts by")
    require_equal(ooms[1]["cause"], "other_process")
    own, others = told["own"] // MIB, told["others"][1] // MIB
    return f"our own {own} MiB are told from others' {others}"


def failing_launch(machine):
    run = machine.record(sys.executable, ON_THE_CARD, "launch")
    told, ooms = run.printed(), run.json("explain")["ooms"]
    require_equal([oom["call"] for oom in ooms], [told["call"]])
    (oom,) = ooms
    assert marked_line(ON_THE_CARD, "launch") in [frame["line"] for frame in oom["frames"]]
    require_equal((oom["cause"], oom["ledger"]["direct_bytes"]), ("capacity", told["filled"]))
    require_close("free", oom["ledger"]["free_bytes"], told["free"], 4 * MIB)
    return f"{told['call']} finds no room for local memory, which is an OOM at its line"


def differences_from(source, scenario, machine):
    # One program is also linked against the runtime, which no portable scenario calls.
    paths = [RUNTIMES, os.environ.get("LD_LIBRARY_PATH")]
    env = machine.env | {"LD_LIBRARY_PATH": ":".join(str(path) for path in paths if path)}
    program = built_program(f"simulator/{source.stem}")
    result = run_program(*machine.untraced, program, scenario, "any-card", env=env, status=None)
    if "undefined symbol" in result.stderr:
        return None
    lines = source.read_text().splitlines()
    found = [
        re.sub(
            r"^line (\d+): (.* in place of .*)",
            lambda m: f"{m[2]}: {lines[int(m[1]) - 1].strip()}",
            line,
        )
        for line in result.stderr.splitlines()
    ]
    return found or ([f"it ended with {result.returncode}"] if result.returncode else [])


def driver_rules(name, machine):
    """The scenarios that the simulator's own tests run. A difference is the simulator's fault."""
    source = PROGRAMS / "simulator" / f"{name}.c"
    if name == "streams":
        packed(RUNTIMES / "libcudart.so.13")
    scenarios = re.findall(r"PORTABLE_SCENARIO\((\w+)\)", source.read_text())
    results = {scenario: differences_from(source, scenario, machine) for scenario in scenarios}
    broken = {scenario: lines for scenario, lines in results.items() if lines}
    details = "".join(f"\n{name}: {line}" for name, lines in broken.items() for line in lines)
    assert not broken, f"the driver departs from {len(broken)} of {len(results)} rules{details}"
    too_new = list(results.values()).count(None)
    assert too_new < len(results), "no rule could be tried"
    detail = f"the driver keeps {len(results) - too_new} rules as the simulator does"
    return detail + (f", and is too old for {too_new}" if too_new else "")


DRIVER_CHECKS = {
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
    "neighbour": neighbour,
    "failing launch": failing_launch,
    **{
        f"driver's rules: {n}": partial(driver_rules, n) for n in ("memory", "streams", "processes")
    },
}
