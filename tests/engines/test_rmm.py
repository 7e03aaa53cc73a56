"""PyPI's RMM, held against its own counts. On a real GPU, its pool gets memory in the usual way."""

import pytest

from support import MIB, PROGRAMS, marked_line

pytestmark = pytest.mark.gpu

SCRIPT = PROGRAMS / "engines" / "rmm_pool.py"


@pytest.fixture(scope="module")
def run(record, engines_python, real_gpu):
    return record(engines_python, SCRIPT, *([] if real_gpu else ["driver"]))


def test_the_pool_shows_its_blocks(run):
    device = run.device()
    ours = [device[key] for key in ("allocations", "peak_allocated_bytes", "peak_reserved_bytes")]

    assert ours == run.printed()
    assert (device["pools"][0]["name"], device["closed_pools"]) == ("RMM", [])


def test_a_leak_inside_the_pool_has_its_line(run):
    (leak,) = run.json("leaks")["leaks"]

    assert (leak["line"], leak["bytes_per_step"]) == (marked_line(SCRIPT, "kept"), 10 * MIB)


def test_its_maximum_is_a_limit(run):
    (oom,) = run.json("explain")["ooms"]

    assert (oom["cause"], oom["limit_bytes"], oom["request_bytes"]) == (
        "limit",
        512 * MIB,
        500 * MIB,
    )
    assert oom["site"]["line"] == marked_line(SCRIPT, "refused")
    assert "maximum_pool_size" in oom["fixes"][0]["action"]
