"""Snapshots and messages as PyTorch really makes them, against its own counters."""

import gzip
import itertools
import json

import pytest

from inputs.made_snapshots import figures_of
from support import MIB, PROGRAMS, marked_line, vramtrace, vramtrace_json

SCRIPT = PROGRAMS / "inputs" / "snapshots_and_errors.py"

pytestmark = pytest.mark.gpu


@pytest.fixture(scope="module", params=["torch_python", "torch_cuda12_python"])
def run(request, record):
    return record(
        request.getfixturevalue(request.param), SCRIPT, capacity="6GiB", options=["--keep-writes"]
    )


@pytest.mark.parametrize("name", ["from_empty", "mid_run", "rounded", "unsplit", "expandable"])
@pytest.mark.parametrize("suffix", ["pickle", "html"])
def test_a_snapshot_gives_pytorchs_counters(run, name, suffix):
    (device,) = vramtrace_json("report", run.folder.parent / f"{name}.{suffix}")["devices"]
    assert figures_of(device) == run.printed()["snapshots"][name]
    assert device["sites"][0]["line"] == marked_line(SCRIPT, "tensor")


@pytest.mark.parametrize(
    "name", ["impossible", "capacity", "fragmentation", "private_pool", "limit"]
)
def test_a_message_gives_the_cause_and_pytorchs_figures(run, name):
    (oom,) = vramtrace_json("explain", run.folder.parent / f"{name}.log")["ooms"]
    assert oom["cause"] == name.replace("private_pool", "fragmentation")
    assert oom["site"]["line"] == marked_line(SCRIPT, "tensor")
    for key, value in run.printed()["messages"][name].items():
        assert oom["ledger"][key] == pytest.approx(value, abs=11 * MIB), key


def test_a_snapshots_ooms_agree_with_the_messages(run):
    ooms = vramtrace_json("explain", run.folder.parent / "failures.pickle")["ooms"]
    assert [oom["cause"] for oom in ooms] == ["capacity", "fragmentation"]
    for oom in ooms:
        for key in "allocated_bytes", "reserved_bytes", "free_bytes":
            assert oom["ledger"][key] == run.printed()["messages"][oom["cause"]][key]


@pytest.mark.parametrize("name", ["zip.pt", "legacy.pt"])
def test_a_checkpoint_is_named(run, name):
    refusal = vramtrace("report", run.folder.parent / name, status=2).error_line()
    assert "model checkpoint" in refusal


@pytest.mark.parametrize("name", ["saved.pt", "saved-old.pt", "saved.json"])
def test_a_snapshot_saved_in_another_way(run, name):
    (device,) = vramtrace_json("report", run.folder.parent / name)["devices"]
    assert figures_of(device) == run.printed()["snapshots"]["mid_run"]


def test_a_memory_summary(run):
    (oom,) = vramtrace_json("explain", run.folder.parent / "summary.log")["ooms"]
    assert oom["count"] == run.printed()["summary"]["ooms"]
    assert oom["ledger"]["reserved_bytes"] == run.printed()["summary"]["reserved"]


def test_a_profile_has_its_own_totals_and_pytorchs_counters(run):
    path = run.folder.parent / "profile.json"
    events = json.loads(path.read_text())["traceEvents"]
    totals = [event["args"] for event in events if event["name"] == "[memory]"]
    on_card = [total for total in totals if total["Device Type"] == 1]
    (device,) = vramtrace_json("report", path)["devices"]
    assert device["peak_allocated_bytes"] == max(total["Total Allocated"] for total in on_card)
    assert device["peak_reserved_bytes"] == max(total["Total Reserved"] for total in on_card)
    assert figures_of(device) == run.printed()["profile"]
    (leak,) = vramtrace_json("leaks", path)["leaks"]
    assert (leak["function"], leak["bytes_per_step"]) == ("step", 2 * MIB)
    if any("CallFrom" in event.get("args", {}) for event in events):
        assert leak["line"] == marked_line(SCRIPT, "kept")


def test_timelines_have_their_own_totals(run):
    plotted, raw = run.folder.parent / "timeline.json", run.folder.parent / "timeline.raw.json.gz"
    sizes = json.loads(plotted.read_text())[1]
    changes = [event[2] for event in json.loads(gzip.decompress(raw.read_bytes()))]
    for path, peak in (plotted, max(map(sum, sizes))), (raw, max(itertools.accumulate(changes))):
        (device,) = vramtrace_json("report", path)["devices"]
        assert device["peak_allocated_bytes"] == peak
        assert device["final_allocated_bytes"] == sum(changes)
        assert [device["categories"][name] for name in ("weights", "optimizer_state")] == sizes[-1][
            1:3
        ]
        assert [leak["bytes_per_step"] for leak in vramtrace_json("leaks", path)["leaks"]] == [
            2 * MIB
        ]
