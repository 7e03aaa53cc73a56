"""Traces of each format version open whole. Never rewrite these files: add to them.

v1-pytorch.vrt is of programs/tracer/torch_features.py, and its figures are PyTorch's own counters.
v1-driver.vrt is of programs/tracer/endings.c, with the arguments `long 100`.
"""

from pathlib import Path

import pytest

from support import vramtrace, vramtrace_json

HERE = Path(__file__).parent
KEYS = "allocations", "ooms", "peak_requested_bytes", "peak_allocated_bytes", "peak_reserved_bytes"
EXPECTED = {
    "v1-pytorch.vrt": (828, [270, 2, 167773160, 167773184, 169869312], "torch_features.py", 23),
    "v1-driver.vrt": (958, [501, 3, 4320893625, 4320893625, 4328521728], "endings.c", 83),
}


@pytest.mark.parametrize("name", sorted(path.name for path in HERE.glob("*.vrt")))
def test_opens_whole(name):
    events, figures, file, line = EXPECTED[name]
    report = vramtrace_json("report", HERE / name)
    (process,), (device,) = report["processes"], report["devices"]
    assert (report["complete"], process["events"]) == (True, events)
    assert [device[key] for key in KEYS] == figures
    assert (Path(device["sites"][0]["file"]).name, device["sites"][0]["line"]) == (file, line)
    assert vramtrace("explain", HERE / name).stderr == ""
