"""Every feature of PyTorch's allocator, against PyTorch's own counters.

`make test-matrix` runs this file once for each version.
"""

import functools
import shutil

import pytest

from support import MIB, PROGRAMS, marked_line, run_program
from support.live_state import EXPANDABLE, LiveState, state_at
from support.trace import Trace

pytestmark = pytest.mark.gpu

SCRIPT = PROGRAMS / "tracer" / "torch_features.py"
UNCACHED = PROGRAMS / "tracer" / "torch_without_cache.py"

read_trace = functools.cache(Trace)


@pytest.fixture(params=["torch_python", "torch_cuda12_python"])
def recording(request, record):
    return record(request.getfixturevalue(request.param), SCRIPT)


@pytest.fixture
def trace(recording):
    return read_trace(recording.traces[0])


def blocks_of(trace, size):
    return [block for block in trace.of_kind("block_alloc") if block.requested == size]


def segment_of(trace, block):
    earlier = trace.events[: trace.events.index(block)]
    added = (event for event in reversed(earlier) if event.kind == "segment_add")
    return next(s for s in added if s.address <= block.address < s.address + s.size)


def counters(state):
    return [state.allocated(), state.active(), state.requested(), state.reserved()]


def check_counters(recording, trace):
    told = recording.printed()
    assert {name: counters(state_at(trace, name)) for name in told["moments"]} == told["moments"]
    report = recording.json("report")
    (device,) = report["devices"]
    assert device["allocations"] == told["allocations"]
    peaks = [device[f"peak_{name}_bytes"] for name in ("requested", "allocated", "reserved")]
    assert peaks == told["peaks"]
    assert report["processes"][0]["self_check"]["totals_off"] == 0
    assert not LiveState(trace.events).direct().keys() & {"device", "virtual"}


def test_counters_agree_at_every_moment(recording, trace):
    check_counters(recording, trace)
    assert trace.of_kind("note") == []
    assert trace.property("pytorch_version") == [recording.printed()["version"]]


def test_a_free_waits_for_every_stream_that_used_the_block(recording, trace):
    moments = recording.printed()["moments"]
    pending = {name: active - allocated for name, (allocated, active, _, _) in moments.items()}
    assert pending["pending"] > 30 * MIB
    assert pending["completed"] == 0
    kinds = [event.kind for event in trace.of_kind("block_free_requested", "block_free_completed")]
    assert kinds == ["block_free_requested", "block_free_completed"]


def test_raw_allocations_and_streams(trace):
    (raw,) = blocks_of(trace, 3 * MIB + 1)
    assert (raw.rounding, raw.stream) == (511, 0)
    assert trace.line_in(raw.stack, SCRIPT) == marked_line(SCRIPT, "raw")
    on_sides = blocks_of(trace, 7 * MIB + 3)
    assert len({0, *(block.stream for block in on_sides)}) == 3
    assert [segment_of(trace, block).stream for block in on_sides] == [b.stream for b in on_sides]


def test_private_pools(recording, trace):
    def pool_of(size):
        (block,) = blocks_of(trace, size * MIB)
        return segment_of(trace, block).private_pool

    released = [event.private_pool for event in trace.of_kind("private_pool_release")]
    marks = [
        getattr(e, "name", "release") for e in trace.of_kind("range_begin", "private_pool_release")
    ]
    assert released[0] == pool_of(44) > 0
    assert marks.index("graph alive") < marks.index("release") < marks.index("graph gone")
    if recording.printed()["has MemPool"]:
        assert pool_of(48) == 0
        assert pool_of(46) not in (0, pool_of(44))
        # PyTorch 2.5 never lets go of a MemPool.
        is_kept = recording.printed()["version"].startswith("2.5.")
        assert released[1:] == ([] if is_kept else [pool_of(46)])


def test_memory_fraction(recording, trace):
    total = recording.printed()["total"]
    limited, unlimited = trace.of_kind("pool_oom")
    assert (limited.requested, limited.maybe_limit - 1) == (total // 4 + 1, total // 8)
    assert (unlimited.requested, unlimited.maybe_limit) == (2 * total + 1, 0)
    assert [oom["cause"] for oom in recording.json("explain")["ooms"]] == ["limit", "impossible"]


def test_settings_changed_at_run_time(trace):
    changes = [e.value for e in trace.of_kind("pool_setting") if e.key == "allocator_settings"]
    assert changes == ["expandable_segments:True"]
    segments = [segment_of(trace, blocks_of(trace, size)[0]) for size in (100 * MIB, 1000)]
    assert [(s.flags & EXPANDABLE, s.page_size) for s in segments] == [(1, 20 * MIB), (1, 2 * MIB)]
    emptied = trace.of_kind("pool_empty_cache")[-1]
    assert trace.line_in(emptied.stack, SCRIPT) == marked_line(SCRIPT, "empty")


@pytest.mark.parametrize(("size", "caller"), [(1001, "first backward"), (1002, "second backward")])
def test_concurrent_backward_passes_keep_their_own_callers(trace, size, caller):
    blocks = blocks_of(trace, size)
    assert len(blocks) == 20
    for block in blocks:
        frames = trace.frames(block.stack)
        lines = [frame.line for frame in frames if frame.file == str(SCRIPT)]
        assert lines[1:] == [marked_line(SCRIPT, "in backward"), marked_line(SCRIPT, caller)]
        assert any("Engine::evaluate_function" in frame.function for frame in frames)


def test_pytorchs_own_recorders_still_work(recording):
    told = recording.printed()
    assert told["history"] == [5 * MIB]
    assert told["profiled"] == 5 * MIB


def test_a_stripped_allocator_loses_detail_and_says_so(record, torch_python, tmp_path):
    """A copy of PyTorch made of links, but for the library whose symbols the tracer reads."""
    (package,) = torch_python.parents[1].glob("lib/*/site-packages/torch")
    (tmp_path / "torch" / "lib").mkdir(parents=True)
    for path in [*package.iterdir(), *(package / "lib").iterdir()]:
        if path != package / "lib":
            (tmp_path / "torch" / path.relative_to(package)).symlink_to(path)
    for path in set(package.parent.iterdir()) - {package}:
        (tmp_path / path.name).symlink_to(path)
    library = tmp_path / "torch" / "lib" / "libc10_cuda.so"
    library.unlink()
    shutil.copy(package / "lib" / library.name, library)
    run_program("objcopy", "--remove-section=.symtab", "--strip-all", library)

    recording = record(torch_python, SCRIPT, env={"PYTHONPATH": tmp_path})
    trace = Trace(recording.traces[0])
    (note,) = trace.of_kind("note")
    assert "stripped" in note.text
    assert note.text in recording.json("report")["processes"][0]["notes"]
    # The size of a raw request is what it cannot know.
    assert blocks_of(trace, 3 * MIB + 512)
    for name, told in recording.printed()["moments"].items():
        assert counters(state_at(trace, name)) == told or name == "raw", name


def test_the_stream_ordered_backend(record, torch_python):
    env = {"PYTORCH_CUDA_ALLOC_CONF": "backend:cudaMallocAsync"}
    recording = record(torch_python, UNCACHED, env=env)
    (device,) = recording.json("report")["devices"]
    assert [device["peak_allocated_bytes"], device["peak_reserved_bytes"]] == recording.printed()
    assert (device["allocations"], device["sites"][0]["line"]) == (3, marked_line(UNCACHED, "all"))


def test_with_caching_off_each_tensor_is_direct(record, torch_python):
    recording = record(torch_python, UNCACHED, env={"PYTORCH_NO_CUDA_MEMORY_CACHING": 1})
    (device,) = recording.json("report")["devices"]
    assert (device["allocations"], device["ledger"]["direct_bytes"]) == (3, 64 * MIB)
