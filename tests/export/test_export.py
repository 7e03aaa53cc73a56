"""Each export, read by its real consumer."""

import csv
import gzip
import io
import pickle
import re
import shutil
from collections import defaultdict
from pathlib import Path

import pytest

from inputs.made_snapshots import (
    BASE,
    MID_RUN_FIGURES,
    START_TIME,
    entry,
    figures_of,
    free,
    hole,
    mid_run,
    segment,
    snapshot,
)
from support import (
    MIB,
    PROGRAMS,
    ROOT,
    built_program,
    marked_line,
    run_program,
    vramtrace,
    vramtrace_json,
)
from support.made_trace import Kind, MadeTrace

PYTORCH_SCRIPT = PROGRAMS / "inputs" / "snapshots_and_errors.py"
C_SOURCE = PROGRAMS / "export" / "phases.c"
FLAME_GRAPH = shutil.which("flamegraph.pl") or "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"

# Loads PyTorch's module by its path, since it needs nothing of torch and `import torch` is slow.
USE_MEMORY_VIZ = """
import importlib.util, pathlib, pickle, runpy, sys
torch = pathlib.Path(importlib.util.find_spec("torch").origin).parent
viz = runpy.run_path(str(torch / "cuda" / "_memory_viz.py"))
data = pickle.loads(pathlib.Path(sys.argv[1]).read_bytes())
pathlib.Path(sys.argv[2]).write_text(viz["trace_plot"](data))
print(viz["segsum"](data), viz["trace"](data), viz["memory"](data, format_flamegraph=str))
"""


@pytest.fixture
def export(tmp_path):
    def run(source, name, *words):
        if isinstance(source, dict):
            (tmp_path / "source.pickle").write_bytes(pickle.dumps(source))
            source = tmp_path / "source.pickle"
        vramtrace("export", source, "--format", name, "-o", tmp_path / name, *words)
        return tmp_path / name

    return run


@pytest.fixture(scope="module")
def plain_c(record):
    return record(built_program("export/phases"), capacity="2GiB").folder


@pytest.fixture(scope="module")
def pytorch(record, torch_python):
    return record(torch_python, PYTORCH_SCRIPT, capacity="6GiB").folder


@pytest.fixture(params=["plain_c", "pytorch"])
def trace(request):
    return request.getfixturevalue(request.param)


def only_device(source):
    (device,) = vramtrace_json("report", source)["devices"]
    return device


def test_a_snapshot_imports_back_to_the_same_figures(export, trace):
    exported = export(trace, "snapshot")
    assert exported.read_bytes()[:2] == b"\x80\x04"
    assert figures_of(only_device(exported)) == figures_of(only_device(trace))
    assert "inferred" not in vramtrace("report", exported).stdout


def test_a_snapshot_keeps_the_python_sites(export, pytorch):
    site = only_device(export(pytorch, "snapshot"))["sites"][0]
    assert (site["file"], site["line"]) == (
        str(PYTORCH_SCRIPT),
        marked_line(PYTORCH_SCRIPT, "tensor"),
    )


def test_pytorchs_viewer_reads_a_snapshot(export, trace, torch_python, tmp_path):
    page = tmp_path / "page.html"
    text = run_program(torch_python, "-c", USE_MEMORY_VIZ, export(trace, "snapshot"), page).stdout
    device = only_device(trace)
    assert len(re.findall(r"^\w+ = \w+\[", text, re.MULTILINE)) == device["allocations"]
    assert "raise OutOfMemoryError" in text
    assert figures_of(only_device(page)) == figures_of(device)


def test_a_snapshot_of_a_snapshot(export):
    exported = export(mid_run(), "snapshot")
    assert figures_of(only_device(exported)) == MID_RUN_FIGURES
    assert "inferred" in vramtrace("report", exported).stdout


def test_a_snapshot_starts_after_the_last_gap(tmp_path):
    trace = MadeTrace()
    trace.own_segment(BASE, 90 * MIB)
    trace.event(Kind.GAP, 1, 10, 10)
    trace.flush()
    trace.own_segment(2 * BASE, 30 * MIB)
    trace.flush(checkpoint=True)
    trace.own_segment(3 * BASE, 20 * MIB)
    source, exported = trace.write(tmp_path / "a.vrt"), tmp_path / "a.pickle"
    result = vramtrace("export", source, "--format", "snapshot", "-o", exported)
    assert "history starts after" in result.stderr
    device = only_device(exported)
    assert (device["allocations"], device["peak_allocated_bytes"]) == (1, 50 * MIB)


@pytest.mark.parametrize(
    ("name", "warning"), [("csv", "has a gap"), ("perfetto", "has a gap"), ("folded", "in a gap")]
)
def test_a_gap_gets_a_warning(tmp_path, name, warning):
    source = ROOT / "tests" / "golden" / "v1-gap.vrt"
    assert warning in vramtrace("export", source, "--format", name, "-o", tmp_path / name).stderr


def test_memory_without_an_address_gets_one_in_a_snapshot(export, tmp_path):
    trace = MadeTrace()
    virtual_memory = 3
    for handle in 1, 2:
        trace.event(Kind.DRIVER_ALLOC, handle, 1, 0, virtual_memory, handle * 2 * MIB)
    trace.event(Kind.DRIVER_FREE, 1, 1)
    source = trace.write(tmp_path / "a.vrt")
    assert figures_of(only_device(export(source, "snapshot"))) == figures_of(only_device(source))


def test_snapshots_from_real_gpus_go_round(export, corpus):
    paths = sorted((corpus / "snapshots").glob("*.pickle"))
    assert paths
    for path in paths:
        assert figures_of(only_device(export(path, "snapshot"))) == figures_of(only_device(path))


def perfetto_tracks(path):
    """From each track's name to its (time, type, name or value)."""
    protos = pytest.importorskip("perfetto.protos.perfetto.trace.perfetto_trace_pb2")
    parsed = protos.Trace.FromString(path.read_bytes())
    parsed.DiscardUnknownFields()
    assert parsed.ByteSize() == path.stat().st_size
    descriptors, tracks = {}, defaultdict(list)
    for packet in parsed.packet:
        assert packet.trusted_packet_sequence_id
        if packet.HasField("track_descriptor"):
            track = packet.track_descriptor
            assert track.HasField("process") or descriptors[track.parent_uuid].process.pid
            descriptors[track.uuid] = track
            continue
        event = packet.track_event
        kind = protos.TrackEvent.Type.Name(event.type).removeprefix("TYPE_")
        track = descriptors[event.track_uuid]
        assert (kind == "COUNTER") == (
            track.counter.unit == protos.CounterDescriptor.UNIT_SIZE_BYTES
        )
        tracks[track.name].append((packet.timestamp, kind, event.name or event.counter_value))
    return tracks


def highest(samples):
    return max(value for _, _, value in samples)


def test_perfetto_has_the_peaks_and_the_ooms(export, pytorch):
    tracks = perfetto_tracks(export(pytorch, "perfetto"))
    device = only_device(pytorch)
    assert highest(tracks["GPU 0 allocated"]) == device["peak_allocated_bytes"]
    assert highest(tracks["GPU 0 reserved"]) == device["peak_reserved_bytes"]
    assert [kind for _, kind, _ in tracks["Out of memory"]] == ["INSTANT"] * 5


def test_perfetto_has_steps_and_ranges(export, plain_c):
    tracks = perfetto_tracks(export(plain_c, "perfetto"))
    assert highest(tracks["GPU 0 direct"]) == 300 * MIB
    assert [name for _, _, name in tracks["Steps"]] == ["step 1", 0, "step 2", 0]
    assert [name for _, _, name in tracks["Ranges"]] == ["frame", 0, "frame", 0]


def test_perfetto_keeps_ranges_that_overlap(export):
    marks = [("START", "a", 5), ("START", "b", 15), ("END", "a", 25), ("END", "b", 45)]
    annotations = [
        {"stage": stage, "name": name, "device": 0, "time_us": START_TIME + time}
        for stage, name, time in marks
    ]
    tracks = perfetto_tracks(export(mid_run() | {"external_annotations": annotations}, "perfetto"))
    assert tracks["Ranges"] == [
        (5000, "SLICE_BEGIN", "a"),
        (15000, "SLICE_BEGIN", "b"),
        (25000, "SLICE_END", 0),
        (45000, "SLICE_END", 0),
    ]
    assert tracks["GPU 0 allocated"][0] == (0, "COUNTER", 15 * MIB)


def test_perfetto_thins_a_long_trace_and_keeps_its_peak(export):
    def cycle(size):
        return [entry("alloc", 0, size), *free(0, size)]

    history = cycle(512) * 200_000 + cycle(MIB) + cycle(512) * 200_000
    data = snapshot([segment(0, hole(2 * MIB))]) | {"device_traces": [history]}
    samples = perfetto_tracks(export(data, "perfetto"))["GPU 0 allocated"]
    assert len(samples) <= 500_000
    assert highest(samples) == MIB


def test_a_flame_graph_shows_the_allocated_peak(export, trace):
    if not Path(FLAME_GRAPH).exists():
        pytest.skip("flamegraph.pl is not installed; Debian has it in libdevel-nytprof-perl")
    result = run_program("perl", FLAME_GRAPH, "--countname", "bytes", export(trace, "folded"))
    device = only_device(trace)
    site = device["sites"][0]
    assert result.stderr == ""
    assert f"all ({device['peak_allocated_bytes']:,} bytes" in result.stdout
    assert f"{Path(site['file']).name}:{site['line']} in {site['function']} (" in result.stdout


def with_function(name):
    data = mid_run()
    data["device_traces"][0][3]["frames"][1]["name"] = name
    return data


def test_folded_stacks_go_from_the_outside_in(export):
    assert export(with_function("a;b\nc"), "folded").read_text().splitlines() == [
        f"GPU 0;(no stack) {3 * MIB}",
        f"GPU 0;train.py:99;train.py:10 in step {12 * MIB}",
        "GPU 0;train.py:99;train.py:20 in step 512",
        f"GPU 0;train.py:99;train.py:30 in a,b?c {20 * MIB}",
    ]


def rows_of(path):
    with path.open(newline="") as file:
        rows = list(csv.DictReader(file, strict=True))
    assert all(None not in row and None not in row.values() for row in rows)
    return rows


def test_csv_has_every_allocation(export, trace):
    rows = rows_of(export(trace, "csv"))
    device = only_device(trace)
    wanted = "alloc" if any(row["event"] == "alloc" for row in rows) else "direct_alloc"
    assert sum(row["event"] == wanted for row in rows) == device["allocations"]
    for term in "allocated", "reserved":
        assert max(int(row[f"{term}_bytes"]) for row in rows) == device[f"peak_{term}_bytes"]


def test_csv_names_the_line(export, plain_c):
    (oom,) = (row for row in rows_of(export(plain_c, "csv")) if row["event"] == "oom")
    assert (int(oom["line"]), oom["function"]) == (marked_line(C_SOURCE, "too large"), "main")
    assert int(oom["requested_bytes"]) == 4096 * MIB


@pytest.mark.parametrize(
    "name", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", '"=1', "a;=1", 'a",=1']
)
@pytest.mark.parametrize("separator", [",", ";"])
def test_no_cell_can_become_a_formula(export, name, separator):
    text = export(with_function(name), "csv").read_text()
    cells = [cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row]
    assert any(name[-2:] in cell for cell in cells)
    assert not any(cell.lstrip().startswith(("=", "+", "-", "@")) for cell in cells)


def test_several_processes(export, plain_c, tmp_path):
    folder = tmp_path / "two"
    folder.mkdir()
    for name in "a.vrt", "b.vrt":
        shutil.copy(next(plain_c.glob("*.vrt")), folder / name)
    assert len(rows_of(export(folder, "csv"))) == 2 * len(rows_of(export(plain_c, "csv")))
    assert len(perfetto_tracks(export(folder, "perfetto"))["Steps"]) == 8
    refused = vramtrace("export", folder, "--format", "snapshot", "-o", tmp_path / "x", status=2)
    assert "--rank" in refused.error_line()


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["-o", "out"], "--format"),
        (["--format", "xml", "-o", "out"], "snapshot, perfetto, folded or csv"),
        (["--format", "csv"], "-o FILE"),
        (["--format", "csv", "-o", "missing/out"], "cannot write"),
        (["--format", "csv", "-o", "/dev/full"], "No space left"),
        (["--format", "csv", "-o", "./source"], "is the input"),
        (["--format", "csv", "-o", "out", "--device", "5"], "no such GPU"),
    ],
)
def test_bad_usage(tmp_path, words, expected):
    content = gzip.compress(pickle.dumps(mid_run()))
    (tmp_path / "source").write_bytes(content)
    assert expected in vramtrace("export", "source", *words, status=2, cwd=tmp_path).error_line()
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [content]
