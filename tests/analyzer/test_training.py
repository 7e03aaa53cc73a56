"""Real training scripts, against PyTorch's own counters and its own error message."""

import re

import pytest

from support import EXAMPLES, PROGRAMS, marked_line

pytestmark = pytest.mark.gpu

MBART = EXAMPLES / "mbart.py"
TRANSFORMER = EXAMPLES / "transformer.py"
# Both fail within a few steps, with either kind of segment.
JOBS = {
    "mbart": ("15.9GiB", MBART, "--batch-size", 20),
    "transformer": ("2GiB", TRANSFORMER, "--layers", 4, "--width", 1024, "--batch-size", 32),
}
SIZE = r"([\d.]+) (bytes|KiB|MiB|GiB)"


@pytest.fixture(params=["False", "True"], ids=["plain", "expandable"])
def settings(request):
    return {"PYTORCH_CUDA_ALLOC_CONF": f"expandable_segments:{request.param}"}


@pytest.fixture(params=JOBS)
def failed(request, settings, record, torch_python):
    capacity, *command = JOBS[request.param]
    counted = (torch_python, PROGRAMS / "with_counters.py", *command)
    return record(*counted, capacity=capacity, env=settings, status=1)


def assert_printed_as(message, pattern, actual):
    number, unit = re.search(pattern.replace("SIZE", SIZE), message).groups()
    scale = 1024 ** ["bytes", "KiB", "MiB", "GiB"].index(unit)
    assert actual / scale == pytest.approx(float(number), abs=0.00501), pattern


def test_the_counters_equal_pytorchs_to_the_byte(failed):
    stats = failed.printed()["stats"]
    report = failed.json("report")
    (device,) = report["devices"]

    assert device["allocations"] == stats["allocation.all.allocated"]
    assert device["peak_requested_bytes"] == stats["requested_bytes.all.peak"]
    assert device["peak_allocated_bytes"] == stats["allocated_bytes.all.peak"]
    assert device["peak_reserved_bytes"] == stats["reserved_bytes.all.peak"]
    assert device["ooms"] == stats["num_ooms"]
    assert device["retries"] + device["ooms"] == stats["num_alloc_retries"]
    assert device["ledger"]["reserved_bytes"] == device["peak_reserved_bytes"]
    assert sum(site["bytes"] for site in device["sites"]) == device["peak_allocated_bytes"]
    assert report["complete"]
    check = report["processes"][0]["self_check"]
    assert check["totals_checked"] > 0
    assert (check["totals_off"], check["contradictions"]) == (0, 0)


def test_explain_agrees_with_pytorchs_message(failed):
    message = failed.printed()["message"]
    (oom,) = failed.json("explain")["ooms"]
    ledger = oom["ledger"]

    assert_printed_as(message, "Tried to allocate SIZE", oom["needed_bytes"])
    assert_printed_as(message, "total capacity of SIZE", ledger["capacity_bytes"])
    assert_printed_as(message, "of which SIZE is free", ledger["free_bytes"])
    assert_printed_as(message, "SIZE is allocated by PyTorch", ledger["allocated_bytes"])
    assert_printed_as(message, "SIZE is reserved by PyTorch but unallocated", ledger["idle_bytes"])
    terms = ["free", "unseen", "direct", "allocated", "pending_free", "stranded", "releasable"]
    assert sum(ledger[f"{term}_bytes"] for term in terms) == ledger["capacity_bytes"]
    assert sum(site["bytes"] for site in oom["stranded_by"]) == ledger["stranded_bytes"]
    # PyTorch gives up only after it has returned all that it can.
    assert ledger["releasable_bytes"] == 0
    assert oom["fatal"]
    assert oom["site"]["file"].startswith(str(EXAMPLES))
    assert oom["fixes"]


def test_mbart_is_attributed_to_its_lines_and_categories(record, torch_python):
    capacity, *command = JOBS["mbart"]
    env = {"PYTORCH_CUDA_ALLOC_CONF": "expandable_segments:False"}
    counted = (torch_python, PROGRAMS / "with_counters.py", *command)
    run = record(*counted, capacity=capacity, env=env, status=1)
    (oom,) = run.json("explain")["ooms"]
    by_line = {site["line"]: site for site in reversed(oom["allocated_by"])}
    weights = 4 * 610_851_840  # mBART-large's parameters, in float32.

    for category, copies in ("weights", 1), ("gradients", 1), ("optimizer_state", 2):
        assert oom["categories"][category] == pytest.approx(copies * weights, rel=0.01)
    assert by_line[marked_line(MBART, "weights")]["category"] == "weights"
    assert by_line[marked_line(MBART, "update")]["category"] == "optimizer_state"
    forward = by_line[marked_line(MBART, "forward")]
    assert forward["category"] == "activations"
    assert forward["model"]["file"].endswith("modeling_mbart.py")

    (chosen,) = run.json("explain", "--own", "transformers/models")["ooms"]
    assert any(site["file"].endswith("modeling_mbart.py") for site in chosen["allocated_by"])
    assert "modeling_mbart.py:" in run.text("report", "--by", "model")
    assert "in Adam._init_group" in run.text("report", "--by", "stack")
