"""PyPI's ONNX Runtime, held against its arena's own log and errors."""

import json
import re

import pytest

from support import KIB, MIB, PROGRAMS, marked_line

SCRIPT = PROGRAMS / "engines" / "onnx_batches.py"
ROW_BYTES = 256 * KIB
GROWING = [256 * turn for turn in range(1, 9)]


@pytest.fixture(scope="module")
def batches(record, engines_python):
    def run(*words, provider=None, **settings):
        return record(
            engines_python, SCRIPT, *words, "--provider", json.dumps(provider or {}), **settings
        )

    return run


def explained(run):
    (oom,) = run.json("explain")["ooms"]
    return oom, {fix["kind"]: f"{fix['action']} {fix['reason']}" for fix in oom["fixes"]}


def test_the_arena_shows_its_blocks_and_their_requests(batches):
    run = batches(300, "--log")
    device = run.device()
    sites = {site["line"]: site for site in device["sites"]}
    weights, results = sites[marked_line(SCRIPT, "session")], sites[marked_line(SCRIPT, "run")]

    assert (device["pools"][0]["name"], device["closed_pools"]) == ("ONNX Runtime", [])
    assert (weights["category"], weights["requested_bytes"]) == ("weights", 20 * MIB)
    assert results["requested_bytes"] == 300 * (ROW_BYTES + 64 * 4 + 16 * 4)
    # A block takes all of a region that is less than twice its size.
    assert results["bytes"] > 128 * MIB
    totals = re.findall(
        r"Extending BFCArena for Cuda\..*?Total allocated bytes: (\d+)", run.result.stderr, re.S
    )
    assert device["peak_reserved_bytes"] == int(totals[-1])


def test_a_retry_with_less_is_no_oom(batches):
    device = batches(1100, capacity="600MiB").device()

    assert (device["ooms"], device["retries"]) == (0, 1)


def test_outgrown_regions_and_the_advice_that_cures_them(batches):
    run = batches(*GROWING, capacity="1GiB", status=1)
    oom, fixes = explained(run)

    assert f"buffer of size {oom['request_bytes']}" in run.result.stderr
    assert oom["cause"] == "fragmentation"
    assert "memory.enable_memory_arena_shrinkage" in next(iter(fixes.values()))
    assert "gradient" not in " ".join(fixes.values())
    assert batches(*GROWING, "--shrink", capacity="1GiB").device()["ooms"] == 0


def test_doubled_regions_and_the_advice_that_cures_them(batches):
    _, fixes = explained(batches(1100, 2100, capacity="1100MiB", status=1))
    exact = {"arena_extend_strategy": "kSameAsRequested"}

    assert "arena_extend_strategy to kSameAsRequested" in fixes["exact_regions"]
    assert batches(1100, 2100, provider=exact, capacity="1100MiB").device()["ooms"] == 0


def test_its_limit_is_known(batches):
    oom, fixes = explained(batches(1024, provider={"gpu_mem_limit": 200 * MIB}, status=1))

    assert (oom["cause"], oom["limit_bytes"]) == ("limit", 200 * MIB)
    assert "gpu_mem_limit" in fixes["raise_limit"]


def test_a_batch_that_is_too_large(batches):
    oom, fixes = explained(batches(3600, capacity="1GiB", status=1))

    assert oom["cause"] == "capacity"
    assert list(fixes) == ["smaller_batch"]
    assert "gradient" not in fixes["smaller_batch"]


def test_each_run_is_a_step(batches):
    run = batches(*GROWING, "--shrink", capacity="1GiB")

    assert len(run.json("steps")["steps"]) == len(GROWING)
    assert run.json("leaks")["leaks"] == []
