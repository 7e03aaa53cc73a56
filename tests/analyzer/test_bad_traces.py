"""Damaged files, absurd contents, hostile names and wrong usage."""

import contextlib
import json
import os
import pty
import subprocess

import pytest

from support import GIB, MIB, VRAMTRACE, run_program, vramtrace, vramtrace_json
from support.command import environment
from support.made_trace import HEADER, Kind, MadeTrace, stored_frame

BASE = 1 << 40
COMMANDS = ["report", "explain", "timeline"]


def ten_chunks():
    trace = MadeTrace(GIB)
    for number in range(1, 11):
        trace.own_segment(number * BASE, MIB, trace.python("/a.py", number))
        trace.flush()
    return trace


def allocations_in(report):
    return sum(device["allocations"] for device in report["devices"])


def test_a_cut_anywhere_reads_up_to_the_cut(tmp_path):
    path = ten_chunks().write(tmp_path / "a.vrt")
    content = path.read_bytes()
    counts = []
    for length in range(len(HEADER), len(content), 7):
        path.write_bytes(content[:length])
        report = vramtrace_json("report", path)
        assert not report["complete"]
        counts.append(allocations_in(report))
    assert counts == sorted(counts)
    assert set(counts) == set(range(11))
    assert "cut off at byte" in vramtrace("report", path).stdout


def test_a_flipped_bit_fails_the_checksum(tmp_path):
    def with_checksum(chunk):
        command = ["zstd", "--check", f"--stream-size={len(chunk)}"]
        return subprocess.run(command, input=chunk, capture_output=True, check=True).stdout

    trace = ten_chunks()
    path = trace.write(tmp_path / "a.vrt", pack=with_checksum)
    assert vramtrace_json("report", path)["complete"]
    content = bytearray(path.read_bytes())
    sixth = trace.chunks[11]
    content[content.index(sixth) + len(sixth) - 1] ^= 2  # A time, which nothing else could check.
    path.write_bytes(content)

    result = vramtrace("report", "--json", path)
    assert allocations_in(json.loads(result.stdout)) == 5
    assert "damaged" in result.stderr


@pytest.mark.parametrize(
    "spoil",
    [
        lambda trace: trace.event(Kind.ALLOC, BASE, 1, 9999, MIB),
        lambda trace: trace.event(Kind.ALLOC, BASE, 9, 0, MIB),
        lambda trace: trace.event(Kind.ALLOC, BASE, 1, 0, 1 << 63),
        lambda trace: trace.define(Kind.STACK, 1, 0),
        lambda trace: trace.string("x" * 65537),
        lambda trace: [trace.define(Kind.DEVICE, number) for number in range(2000)],
        lambda trace: trace.chunks.append(b"\2" + bytes(17 * MIB)),
    ],
    ids=["stack", "pool", "size", "cycle", "string", "devices", "chunk"],
)
def test_what_exceeds_a_limit_ends_the_trace_under_a_memory_cap(tmp_path, spoil):
    trace = ten_chunks()
    spoil(trace)
    path = trace.write(tmp_path / "a.vrt")
    capped = ["sh", "-c", 'ulimit -v 131072; exec "$@"', "sh", VRAMTRACE]
    report = json.loads(run_program(*capped, "report", "--json", path).stdout)
    assert (allocations_in(report), report["complete"]) == (10, False)
    assert "limits" in report["processes"][0]["notes"][0]


def test_absurd_pages_and_depth_stay_cheap(tmp_path):
    trace = MadeTrace()
    stack = trace.python("/a.py", 1)
    for _ in range(100_000):
        stack = trace.call(stack, 1)
    trace.event(Kind.SEGMENT_ADD, BASE, 1, stack, BASE, 0, 0, 1, 1)
    trace.event(Kind.ALLOC, BASE, 1, stack, MIB)
    text = vramtrace("report", trace.write(tmp_path / "a.vrt")).stdout
    assert "a.py:1" in text
    assert "contradicted" in text


def test_unknown_chunks_records_and_fields_are_skipped(tmp_path):
    trace = ten_chunks()
    trace.chunks.append(b"\x63 a later version's chunk")
    trace.event(200, 1, 2, 3)
    trace.event(Kind.FREE, BASE, 1, 0, *range(20))
    report = vramtrace_json("report", trace.write(tmp_path / "a.vrt"))
    assert (report["complete"], report["devices"][0]["final_allocated_bytes"]) == (True, 9 * MIB)


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"", "is empty"),
        (bytes(range(256)), "not a trace"),
        (HEADER[:18], "cut off inside its header"),
        (HEADER[:16] + b"\3\0\0\0" + stored_frame(b"\1"), "use a newer vramtrace"),
        (None, "No such file"),
    ],
)
def test_what_is_no_trace_gets_one_line(tmp_path, command, content, complaint):
    if content is not None:
        (tmp_path / "a.vrt").write_bytes(content)
    assert complaint in vramtrace(command, tmp_path / "a.vrt", status=2).error_line()


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["repotr"], "no command 'repotr'"),
        (["report"], "takes one trace"),
        (["report", ".", "--jsn"], "no option --jsn"),
        (["report", "."], "holds no .vrt trace"),
        (["report", "in/a.vrt", "--by", "colour"], "model, stack or category"),
        (["report", "in/a.vrt", "--fail-above", "15.9"], "takes a size"),
        (["report", "in/a.vrt", "--device"], "needs a value"),
        (["report", "in/a.vrt", "--device=3"], "no use of GPU 3"),
        (["explain", "in/a.vrt", "--rank", "3"], "no process of rank 3"),
    ],
)
def test_wrong_usage_gets_one_line(tmp_path, words, complaint):
    (tmp_path / "in").mkdir()
    ten_chunks().write(tmp_path / "in" / "a.vrt")
    assert complaint in vramtrace(*words, status=2, cwd=tmp_path).error_line()


@pytest.fixture
def hostile(tmp_path):
    name = b'/e\x1b]0;x\x07"\\\n\xc2\x9b\xff%n%s.py'
    trace = MadeTrace(GIB)
    trace.define(Kind.PROPERTY, "simulated", name)
    trace.define(Kind.DEVICE, 1, name, name)
    stack = trace.python(name, 1, "\x1b[2J")
    trace.own_segment(BASE, MIB, stack)
    trace.event(Kind.NOTE, trace.string(name))
    trace.event(Kind.OOM, 1, stack, 2 * GIB)
    return trace.write(tmp_path / "a.vrt", 1)


@pytest.mark.parametrize(
    "words", [["report"], ["report", "--by=stack"], ["explain"], ["timeline", "--map=oom"]]
)
def test_names_reach_neither_the_terminal_nor_the_json_raw(hostile, words):
    text = vramtrace(*words, hostile).stdout
    assert "%n%s.py:1" in text
    assert all(character == "\n" or character.isprintable() for character in text)
    assert "\ufffd" not in text
    document = vramtrace_json(*words, hostile)
    assert document["processes"][0]["simulated_gpu"] == '/e\x1b]0;x\x07"\\\n\x9b\ufffd%n%s.py'


@pytest.mark.parametrize(
    ("extra", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)]
)
def test_colour_follows_the_terminal(hostile, extra, coloured):
    ours, theirs = pty.openpty()
    output = b""
    env = environment({"TERM": "xterm", **extra})
    with subprocess.Popen([VRAMTRACE, "explain", hostile], stdout=theirs, env=env):
        os.close(theirs)
        with contextlib.suppress(OSError):  # How a terminal says that the other side has gone.
            while chunk := os.read(ours, 4096):
                output += chunk
    os.close(ours)
    assert b"Cause" in output
    assert (b"\x1b[" in output) == coloured


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(command):
    assert f"Example:\n  vramtrace {command} " in vramtrace(command, "--help").stdout
    assert f"  {command} " in vramtrace("--help").stdout
