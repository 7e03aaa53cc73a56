"""Each kind of memory lives for as long as CUDA's documentation says."""

import pytest

from support import MIB, PROGRAMS, built_program, marked_line
from support.live_state import state_at
from support.trace import Trace


def test_each_kind_has_its_size(traced):
    recording, trace = traced("memory_kinds", "kinds")
    pitched = recording.printed()["pitch"] * 300
    arrays = 1024 * 512 * 8 + 64**3 * 8 + 256**2 + 128**2 + 64**2
    expected = {
        "pitched": pitched,
        "managed": 5 * MIB,
        "array": arrays,
        "pinned": 6 * MIB,
        "registered": MIB,
    }
    assert pitched > 1000 * 300
    assert state_at(trace, "all").direct() == expected
    assert state_at(trace, "after bad frees").direct() == expected
    assert state_at(trace, "none").direct() == {}

    report = recording.json("report")
    assert report["devices"][0]["peak_allocated_bytes"] == pitched + arrays
    assert report["devices"][0]["peak_managed_bytes"] == 5 * MIB
    assert report["processes"][0]["peak_pinned_bytes"] == 7 * MIB


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("moment", "direct"),
    [
        ("detached once", {"device": 6 * MIB, "pinned": MIB, "virtual": 8 * MIB}),
        ("destroyed", {"device": 2 * MIB, "virtual": 8 * MIB}),
        ("released once", {"device": 2 * MIB, "virtual": 8 * MIB}),
        ("released twice", {"virtual": 8 * MIB}),
        ("reset", {"virtual": 8 * MIB}),
    ],
)
def test_what_ends_with_a_context(traced, moment, direct):
    state = state_at(traced("memory_kinds", "contexts")[1], moment)
    assert (state.direct(), state.allocated()) == (direct, 16 * MIB)


def test_a_free_is_charged_to_the_device_of_its_allocation(traced):
    _, trace = traced(
        "memory_kinds", "two-devices", options=["--gpus", 2], env={"CUDA_VISIBLE_DEVICES": "1,0"}
    )
    alloc, free = trace.of_kind("driver_alloc", "driver_free")
    assert trace.definition("device", alloc.device).ordinal == 1
    assert free.device == alloc.device

    _, in_order = traced("memory_kinds", "two-devices", options=["--gpus", 2])
    uuids = {device.ordinal: device.uuid for device in in_order.defined["device"]}
    assert uuids[0] != uuids[1]
    assert {d.ordinal: d.uuid for d in trace.defined["device"]} == {0: uuids[1], 1: uuids[0]}


@pytest.mark.gpu
def test_shared_memory_is_counted_once(record):
    recording = record(built_program("tracer/memory_kinds"), "ipc")
    (importer,) = (t for t in map(Trace, recording.traces) if t.of_kind("range_begin"))
    assert state_at(importer, "opened twice").direct() == {"imported": 64 * MIB}
    assert state_at(importer, "closed once").direct() == {"imported": 64 * MIB}
    assert state_at(importer, "closed twice").direct() == {}
    peaks = [device["peak_allocated_bytes"] for device in recording.json("report")["devices"]]
    assert sum(peaks) == 64 * MIB


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("moment", "pages"),
    [
        ("no context", 0),
        ("released but mapped", 3),
        ("unmapped together", 0),
        ("mapped twice", 1),
        ("one reference left", 1),
        ("no reference left", 0),
    ],
)
def test_virtual_memory_lives_while_referenced_or_mapped(traced, moment, pages):
    direct = state_at(traced("virtual_memory")[1], moment).direct()
    assert direct.pop("pinned") == 2 * MIB
    assert sum(direct.values()) == pages * 2 * MIB


@pytest.mark.gpu
@pytest.mark.parametrize("scenario", ["default", "own", "graph"])
def test_driver_pools_agree_with_the_driver(traced, scenario):
    recording, trace = traced("driver_pools", scenario)
    moments = [line.split("\t") for line in recording.result.stdout.splitlines()]
    assert len({reserved for _, _, reserved in moments}) > 1
    for name, used, reserved in moments:
        state = state_at(trace, name)
        assert (state.allocated(), sum(state.reported.values())) == (int(used), int(reserved)), name


@pytest.mark.gpu
def test_each_launch_repeats_its_graphs_allocations(traced):
    source = PROGRAMS / "tracer" / "driver_pools.c"
    _, trace = traced("driver_pools", "graph")
    lines = [trace.line_in(block.stack, source) for block in trace.of_kind("block_alloc")]
    assert lines == [marked_line(source, "scratch"), marked_line(source, "result")] * 3


def test_a_capture_survives_and_its_oom_is_still_sampled(traced):
    _, trace = traced("driver_pools", "capture")
    kinds = [event.kind for event in trace.events if event.kind != "neighbour"]
    assert kinds[kinds.index("driver_failure") - 1] == "sample"
    assert [block.requested for block in trace.of_kind("block_alloc")] == [MIB, 8 * MIB]
