"""The sampled terms of the ledger, and --capacity over a driver that knows nothing of it."""

import json

import pytest

from support import GIB, MIB, PROGRAMS, built_program, marked_line, run_program, vramtrace_json

PROGRAM = "tracer/card_totals"
CONTEXT = 300 * MIB


def ledger_at_oom(record, scenario, nvml=""):
    env = {"VRAMTRACE_SIM_CONTEXT": CONTEXT, "VRAMTRACE_SIM_NVML": nvml}
    recording = record(built_program(PROGRAM), scenario, env=env)
    (oom,) = recording.json("explain")["ooms"]
    told = recording.printed()
    assert (oom["ledger"]["capacity_bytes"], oom["ledger"]["free_bytes"]) == (
        told["total"],
        told["free"],
    )
    assert oom["ledger"]["direct_bytes"] == 256 * MIB
    return oom


def test_a_neighbour_is_told_from_our_own_context(record):
    oom = ledger_at_oom(record, "neighbour")
    assert oom["ledger"]["untracked_bytes"] == CONTEXT
    assert oom["ledger"]["other_processes_bytes"] == 4 * GIB + CONTEXT
    assert oom["cause"] == "other_process"


@pytest.mark.parametrize("nvml", ["missing", "foreign-pids"])
def test_without_usable_pids_the_two_are_one_figure(record, nvml):
    ledger = ledger_at_oom(record, "neighbour", nvml)["ledger"]
    assert (ledger["untracked_bytes"], ledger["other_processes_bytes"]) == (None, None)
    assert ledger["unseen_bytes"] == 4 * GIB + 2 * CONTEXT


def test_alone_nothing_is_put_down_to_others(record):
    assert ledger_at_oom(record, "alone")["ledger"]["other_processes_bytes"] == 0


@pytest.mark.gpu
@pytest.mark.parametrize("way", ["plain", "pitched", "array", "virtual", "async"])
def test_capacity_makes_a_large_card_small(preloaded, way):
    env = preloaded | {"VRAMTRACE_SIM_GPU": "a100-80gb", "VRAMTRACE_CAPACITY": "4GiB"}
    told = json.loads(run_program(built_program(PROGRAM), "fill", way, env=env).stdout)
    assert told["totals"] == [4 * GIB, 4 * GIB]
    assert told["nvml_total"] == 4 * GIB
    assert told["result"] == 2
    assert told["count"] == told["free_before"] // (256 * MIB) > 10
    assert told["free_after"] < 256 * MIB

    (oom,) = vramtrace_json("explain", env["VRAMTRACE_OUTPUT"])["ooms"]
    assert oom["cause"] == "capacity"
    assert oom["ledger"]["capacity_bytes"] == 4 * GIB
    assert oom["ledger"]["free_bytes"] == told["free_after"]


def test_direct_allocations_name_their_library(record):
    source = PROGRAMS / "tracer" / "nvidia_libraries.c"
    (device,) = record(built_program("tracer/nvidia_libraries")).json("report")["devices"]
    named = {site["library"]: site["line"] for site in device["end"]["direct_by"]}
    assert named == {name: marked_line(source, name) for name in ("cuBLAS", "cuFFT", "NCCL")}
