import pytest

from support import GIB, MIB, vramtrace, vramtrace_json
from support.made_trace import Kind, MadeTrace

BASE = 1 << 40


@pytest.fixture(scope="module")
def spike(tmp_path_factory):
    """Ten seconds of small blocks, and at 7.005 s a large one that lives for a microsecond."""
    trace = MadeTrace(8 * GIB)
    stack = trace.python("/home/a/train.py", 5)
    trace.event(Kind.SEGMENT_ADD, BASE, 1, 0, 4 * GIB, after=0)
    for millisecond in range(10_000):
        trace.event(Kind.ALLOC, BASE, 1, stack, 3 * GIB if millisecond == 7005 else MIB, after=0)
        trace.event(Kind.FREE, BASE, 1)
        trace.time += 999
    return trace.write(tmp_path_factory.mktemp("timeline") / "spike.vrt")


def points_of(path, *words):
    (device,) = vramtrace_json("timeline", path, *words)["devices"]
    return device["points"]


@pytest.mark.parametrize("count", [1, 7, 1000])
def test_thinning_hides_no_peak(spike, count):
    points = points_of(spike, "--points", count)
    (peak,) = (point for point in points if point["allocated_bytes"] != MIB)
    assert len(points) == count
    assert peak["seconds"] <= 7.005 < peak["seconds"] + 10 / count + 1e-5
    assert (peak["allocated_bytes"], peak["largest_free_block_bytes"]) == (3 * GIB, GIB)
    assert {point["stranded_bytes"] for point in points} == {4 * GIB - MIB}


def test_a_time_range_leaves_out_the_rest(spike):
    points = points_of(spike, "--from", "2", "--to", "6500ms", "--points", 9)
    assert [point["seconds"] for point in points] == [2 + half / 2 for half in range(9)]
    assert {point["allocated_bytes"] for point in points} == {MIB}


def test_a_range_without_events_shows_the_state_that_held(spike):
    points = points_of(spike, "--from", "1100us", "--to", "1900us", "--points", 2)
    assert [(point["allocated_bytes"], point["reserved_bytes"]) for point in points] == [
        (0, 4 * GIB)
    ] * 2


@pytest.mark.parametrize(
    ("moment", "live"), [("peak", [3 * GIB]), ("7.005s", [3 * GIB]), ("3", [MIB]), ("end", [])]
)
def test_the_map_of_a_moment(spike, moment, live):
    (device,) = vramtrace_json("timeline", spike, "--map", moment)["devices"]
    (segment,) = device["map"]["segments"]
    assert [block["bytes"] for block in segment["blocks"] if block["state"] == "live"] == live
    assert sum(block["bytes"] for block in segment["blocks"]) == 4 * GIB


@pytest.mark.parametrize("width", [60, 132])
def test_the_chart_fills_the_width_and_shows_the_spike(spike, width):
    lines = vramtrace("timeline", spike, env={"COLUMNS": width}).stdout.splitlines()
    assert max(map(len, lines)) == width
    three_quarters = next(line for line in lines if "┤" in line and "2.67 GiB" in line)
    assert three_quarters.count("█") == 1


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["--from", "soon"], "takes a time"),
        (["--from", "5", "--to", "2"], "later than"),
        (["--from", "1h"], "lasts only 10.00 s"),
        (["--steps", "0"], "counted from 1"),
        (["--points", "0"], "from 1 to"),
        (["--map", "oom"], "no OOM"),
        (["--map", "best"], "takes peak"),
    ],
)
def test_refuses_before_it_prints(spike, words, complaint):
    result = vramtrace("timeline", "--json", spike, *words, status=2)
    assert complaint in result.error_line()
    assert result.stdout == ""
