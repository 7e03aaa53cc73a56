"""The files of PyTorch's profiler, made up. test_real_pytorch.py has the real ones."""

import gzip
import json
import random

import pytest

from inputs.made_profiles import (
    PLOTTED_TIMELINE,
    RAW_TIMELINE,
    memory,
    missed_events,
    profile,
    span,
    step,
    two_steps,
)
from support import GIB, MIB, VRAMTRACE, run_program, vramtrace, vramtrace_json


def device(data, command="report", *words):
    content = data if isinstance(data, bytes) else json.dumps(data)
    (found,) = vramtrace_json(command, "-", *words, stdin=content)["devices"]
    return found


def peaks(found):
    return found["peak_allocated_bytes"], found["peak_reserved_bytes"]


def test_peaks_sites_and_steps():
    found = device(two_steps())
    assert peaks(found) == (22 * MIB, 40 * MIB)
    assert (found["allocations"], found["peak_requested_bytes"]) == (4, None)
    assert [(site["line"], site["bytes"] // MIB) for site in found["sites"]] == [
        (None, 10),
        (13, 8),
        (12, 4),
    ]
    assert "GPU 0: 2 steps" in vramtrace("steps", "-", stdin=json.dumps(two_steps())).stdout


def test_a_leak():
    data = profile([event for number in range(12) for event in step(number)])
    (leak,) = vramtrace_json("leaks", "-", stdin=json.dumps(data))["leaks"]
    assert (leak["line"], leak["bytes_per_step"]) == (12, 2 * MIB)


def test_operators_stand_in_for_lines():
    events = [event for event in step(0) if event.get("cat") != "python_function"]
    assert [site["function"] for site in device(profile(events))["sites"]] == [
        None,
        "MmBackward0",
        "aten::mm",
    ]


def test_the_totals_hold_where_events_are_missing():
    content = json.dumps(profile(missed_events()))
    found = device(content.encode())
    assert (*peaks(found), found["final_allocated_bytes"]) == (30 * MIB, 40 * MIB, 9 * MIB)
    text = vramtrace("report", "-", stdin=content).stdout
    assert "missed some" in text
    assert "contradicted" not in text
    (oom,) = vramtrace_json("explain", "-", stdin=content)["ooms"]
    assert (oom["cause"], oom["request_bytes"]) == ("impossible", 2 * GIB)


@pytest.mark.parametrize(
    "save",
    [
        lambda data: gzip.compress(json.dumps(data).encode()),
        lambda data: json.dumps(data, indent=2, sort_keys=True).encode("utf-16"),
        lambda data: json.dumps(data).encode("utf-8-sig"),
    ],
)
def test_however_it_was_saved(save):
    assert device(save(two_steps()))["sites"] == device(two_steps())["sites"]


def test_many_events_in_any_order_take_little_memory(tmp_path):
    events = []
    for time in range(0, 300_000, 2):
        size = 512 * (1 + time * 7919 % 10007)
        events += [memory(time, 4096, size, size), memory(time + 1, 4096, -size, 0)]
    peak = max(event["args"]["Total Allocated"] for event in events)
    random.Random(0).shuffle(events)
    (tmp_path / "trace.json").write_text(json.dumps(profile(events)))
    script = 'ulimit -d 32768; exec "$0" report --json "$1"'
    document = json.loads(
        run_program("sh", "-c", script, VRAMTRACE, tmp_path / "trace.json").stdout
    )
    (found,) = document["devices"]
    assert (found["peak_allocated_bytes"], found["allocations"]) == (peak, 150_000)
    assert "missed" not in json.dumps(document)


def test_a_cut_trace_is_read_so_far_and_passes_no_check():
    content = json.dumps(two_steps())[:-300]
    assert "cut short" in vramtrace("report", "-", stdin=content).stdout
    assert (
        "cannot pass"
        in vramtrace("report", "-", "--fail-above", "1G", stdin=content, status=1).stderr
    )


@pytest.mark.parametrize("data", [RAW_TIMELINE, PLOTTED_TIMELINE], ids=["raw", "plotted"])
def test_a_timeline_has_categories_and_no_reserved_bytes(data):
    found = device(data)
    assert (*peaks(found), found["final_reserved_bytes"], found["peak_footprint_bytes"]) == (
        7 * MIB,
        None,
        None,
        None,
    )
    categories = {name: size for name, size in found["categories"].items() if size}
    assert categories == {"weights": 4 * MIB, "gradients": 2 * MIB, "temporaries": MIB}
    assert {point["reserved_bytes"] for point in device(data, "timeline")["points"]} == {None}
    refusal = vramtrace("report", "-", "--fail-above", "1G", stdin=json.dumps(data), status=1)
    assert "no reserved bytes" in refusal.stderr


def test_a_folder_of_traces_is_a_job(tmp_path):
    for name, rank in ("b", 0), ("a", 1):
        data = two_steps(distributedInfo={"rank": rank, "world_size": 2})
        (tmp_path / f"{name}.pt.trace.json").write_text(json.dumps(data))
    assert [found["rank"] for found in vramtrace_json("report", tmp_path)["devices"]] == [0, 1]


HOST_EVENT = memory(1, 8, 8, 8)
HOST_EVENT["args"]["Device Type"] = 0
REFUSED = {
    "no memory events": (
        json.dumps(profile([span("cpu_op", "aten::mm", 1, 1)])),
        "profile_memory=True",
    ),
    "only the host's": (json.dumps(profile([HOST_EVENT])), "no CUDA device"),
    "impossible": (json.dumps(profile([memory(1, 8, 2**50, 2**50)])), "impossible figure"),
    "invalid": ('{"traceEvents": [\n{"ts": 1,,}]}', "not valid JSON on line 2"),
    "deep": ('{"traceEvents":' + "[" * 100_000, "over 64 deep"),
    "long": ('{"traceEvents":"' + "x" * (17 * MIB), "over 16 MiB"),
    "empty timeline": ("[[], []]", "empty memory timeline"),
    "other lists": ("[[1, 2, 3, 400], [5, 6]]", "not those of export_memory_timeline"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_the_cause(name):
    content, cause = REFUSED[name]
    assert cause in vramtrace("report", "-", stdin=content, status=2).error_line()
