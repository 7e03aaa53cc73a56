"""CuPy's pool, against its own counters."""

import re

import pytest

from support import MIB, PROGRAMS, marked_line

pytestmark = pytest.mark.gpu

SCRIPT = PROGRAMS / "pools" / "cupy_pool.py"


@pytest.fixture
def run(record, cupy_python):
    return record(cupy_python, SCRIPT, capacity="2GiB")


def test_the_figures_are_cupys_own_in_every_kind_of_thread(run):
    device, truth = run.device(), run.printed()
    assert [pool["name"] for pool in device["pools"]] == ["CuPy"]
    assert device["allocations"] == truth["allocations"] == 8
    assert device["peak_allocated_bytes"] == truth["peak_allocated"]
    assert device["peak_reserved_bytes"] == truth["peak_reserved"]
    assert device["peak_requested_bytes"] == (20 + 400 + 33) * MIB + 12345
    assert [site["line"] for site in device["sites"]] == [marked_line(SCRIPT, "allocate")]
    ledger = run.json("explain")["ooms"][-1]["ledger"]
    assert ledger["allocated_bytes"] == truth["final_allocated"]
    assert ledger["reserved_bytes"] == truth["final_reserved"]


def test_the_programs_own_hook_still_works(run):
    assert run.printed()["seen_by_own_hook"] == 12345


def test_failures_agree_with_cupys_messages(run):
    full, limited = run.json("explain")["ooms"]
    for oom, message in zip((full, limited), run.printed()["errors"]):
        figures = [int(text.replace(",", "")) for text in re.findall(r"([\d,]+) bytes", message)]
        ours = [oom["needed_bytes"], oom["ledger"]["reserved_bytes"], oom["limit_bytes"]]
        assert [figure for figure in ours if figure is not None] == figures
        assert oom["site"]["line"] == marked_line(SCRIPT, "fail")
    assert (full["cause"], limited["cause"]) == ("capacity", "limit")
    assert "set_limit()" in limited["fixes"][0]["action"]
    assert "torch" not in run.text("explain").lower()


def test_a_managed_pool_stands_apart_and_is_said_to_be_unseen(run):
    assert run.device()["peak_managed_bytes"] == 5 * MIB
    assert "cannot see into a pool of CuPy's" in run.text("report")
