"""Traces of each format version open whole. Never rewrite these files: add to them.

v1-pytorch.vrt is of programs/tracer/torch_features.py, and its figures are PyTorch's own counters.
v1-driver.vrt is of programs/tracer/endings.c, with the arguments `long 100`.
v1-gap.vrt was written by support.made_trace, and has the kinds of record that the others lack.
v2-occurrences.vrt is of endings.c, `long 20`, under --max-size.
v2-frees.vrt was written by support.made_trace, and has bad frees and abandoned memory.
v2-names.vrt is of programs/probe/keepers.py.
v2-journal is of programs/tracer/deaths.c, `obey`, killed after three allocations. The unused end of
its ring is cut off.

unit/analyzer/golden_test.c checks every field that the reader finds in the first three.
"""

import re
from pathlib import Path

import pytest

from support import MIB, ROOT, vramtrace, vramtrace_json
from support.trace import Trace

HERE = Path(__file__).parent
NAMES = sorted(path.name for path in HERE.glob("*.vrt"))
KEYS = "allocations", "ooms", "peak_requested_bytes", "peak_allocated_bytes", "peak_reserved_bytes"
EXPECTED = {
    "v1-pytorch.vrt": (828, [270, 2, 167773160, 167773184, 169869312], "torch_features.py", 23),
    "v1-driver.vrt": (958, [501, 3, 4320893625, 4320893625, 4328521728], "endings.c", 83),
    "v1-gap.vrt": (18, [7, 1, 698 * MIB, 699 * MIB, 700 * MIB], "train.py", 10),
    "v2-names.vrt": (1702, [682, 0, 892347660, 892349440, 912261120], "keepers.py", 122),
    "v2-occurrences.vrt": (167, [101, 3, 4304498110, 4304498110, 4328521728], "endings.c", 45),
    "v2-frees.vrt": (11, [1, 0, 2 * MIB, 2 * MIB, 2 * MIB], "train.py", 10),
}


@pytest.mark.parametrize("name", NAMES)
def test_opens_whole(name):
    events, figures, file, line = EXPECTED[name]
    report = vramtrace_json("report", HERE / name)
    (process,), (device,) = report["processes"], report["devices"]
    assert (report["complete"], process["events"]) == (True, events)
    assert [device[key] for key in KEYS] == figures
    assert (Path(device["sites"][0]["file"]).name, device["sites"][0]["line"]) == (file, line)
    assert vramtrace("explain", HERE / name).stderr == ""


def test_a_journal_opens_whole():
    report = vramtrace_json("report", HERE / "v2-journal")
    assert [report["devices"][0][key] for key in KEYS] == [3, 0, 3 * MIB, 3 * MIB, 3 * MIB]
    assert "every event until then is here" in report["processes"][0]["notes"][-1]


def test_the_rare_records_keep_their_meaning():
    explained = vramtrace_json("explain", HERE / "v1-gap.vrt")
    (process,), (oom,) = explained["processes"], explained["ooms"]
    assert [(gap["events"], gap["seconds"]) for gap in process["gaps"]] == [(12, 2)]
    assert [site["line"] for site in process["readbacks"]] == [20]
    assert "A note from the tracer." in process["notes"]
    assert oom["other_processes"] == [{"pid": 77, "bytes": 800 * MIB}]
    assert oom["ledger"]["allocated_bytes"] == 100 * MIB
    assert vramtrace_json("steps", HERE / "v1-gap.vrt")["devices"][0]["source"] == "marks"


def test_names_and_keepers_keep_their_meaning():
    leaks = vramtrace_json("leaks", HERE / "v2-names.vrt")["leaks"]
    (hooked,) = [leak for leak in leaks if leak["module_path"] == "2"]
    assert [hooked[key] for key in ("operator", "dtype", "shape")] == [
        "aten::addmm",
        "float32",
        [1024, 1024],
    ]
    assert [(keeper["path"], keeper["bytes"]) for keeper in hooked["kept_by"]] == [
        ("net.2._forward_hooks[0].outputs", 96 * MIB)
    ]


def test_every_kind_of_record_is_in_some_file():
    header = (ROOT / "include" / "trace_format.h").read_text()
    kinds = header.split("enum vrt_kind {")[1].split("}")[0]
    found = {"string", "switch_thread"}  # Any name or thread needs these, and Trace hides them.
    for trace in (Trace(HERE / name) for name in NAMES):
        records = [*trace.events, *(item for items in trace.checkpoints.values() for item in items)]
        found |= {*trace.defined, *(record.kind for record in records)}
    assert found == {name.lower() for name in re.findall(r"VRT_(\w+) = ", kinds)}
