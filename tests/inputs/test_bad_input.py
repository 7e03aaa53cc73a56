"""Files that are not what they should be get one line that names the cause."""

import collections
import gzip
import io
import json
import pickle
import struct
import tarfile
import zipfile
import zlib

import pytest

from inputs.made_snapshots import (
    block,
    mid_run,
    saved_by_old_torch,
    saved_by_torch,
    segment,
    snapshot,
)
from support import MIB, VRAMTRACE, run_program, vramtrace
from support.made_trace import HEADER, Kind, record

MEMORY_CAP_KIB = 256 << 10


def capped(command, content, status):
    """Under a memory cap, so that a limit which comes too late shows as another message."""
    script = f'ulimit -v {MEMORY_CAP_KIB}; exec "$0" {command} -'
    return run_program("sh", "-c", script, VRAMTRACE, stdin=content, status=status)


def refusal(content, command="report"):
    return capped(command, content, status=2).error_line()


def archived(pack):
    content = io.BytesIO()
    if pack == "zip":
        with zipfile.ZipFile(content, "w") as archive:
            archive.writestr("trace/a.vrt", HEADER)
    else:
        with tarfile.open(fileobj=content, mode="w:gz") as archive:
            archive.addfile(tarfile.TarInfo("trace/a.vrt"))
    return content.getvalue()


def safetensors(header_length):
    return struct.pack("<Q", header_length) + b'{"weight":{}}'.ljust(header_length)


def damaged_gzip():
    content = bytearray(gzip.compress(pickle.dumps(mid_run()), compresslevel=0))
    content[content.index(b"/work/train.py") + 1] ^= 1
    return bytes(content)


def edited(**fields):
    data = mid_run()
    data["device_traces"][0][1].update(fields)
    return pickle.dumps(data)


LEGACY_NUMBER = 0x1950A86A20F9469CFC6C
WRONG_FILES = {
    "empty": (b"", "is empty"),
    "packed empty": (gzip.compress(b""), "is empty"),
    "binary": (bytes(range(32)) * 10, "not a trace"),
    "text": (b"epoch 1: loss 0.5\n", "no out-of-memory message"),
    "zip": (saved_by_torch({}), "model checkpoint"),
    "legacy": (pickle.dumps(LEGACY_NUMBER, 2) + pickle.dumps(1001, 2), "model checkpoint"),
    "legacy 4": (pickle.dumps(LEGACY_NUMBER, 4), "model checkpoint"),
    "state dict": (pickle.dumps(collections.OrderedDict(a=1), 2), "model checkpoint"),
    "safetensors": (safetensors(64), "safetensors model checkpoint"),
    "safetensors that starts like a pickle": (safetensors(0x280), "safetensors model checkpoint"),
    "packed checkpoint": (gzip.compress(saved_by_torch({})), "model checkpoint"),
    "zip of traces": (
        archived("zip"),
        "a zip archive, and not a trace or a memory snapshot: unpack",
    ),
    "tar of traces": (
        archived("tar"),
        "a tar archive, and not a trace or a memory snapshot: unpack",
    ),
    "pprof": (
        gzip.compress(b"\x0a\x04\x08\x01\x10\x02\x0a\x04\x08\x03\x10\x04"),
        "a pprof profile",
    ),
    "nsight": (b"NVIDIA Tegra Profiler Report 2031@1@1@1v0.\n\x0b", "an Nsight Systems report"),
    "nsight compute": (b"NVR\0\2\0\0\0", "an Nsight Compute report"),
    "sqlite": (b"SQLite format 3\0\x10", "an SQLite database"),
    "csv": (b"timestamp, memory.used [MiB]\n07:08:09, 512 MiB\n", "a CSV from nvidia-smi"),
    "screenshot": (b"\x89PNG\r\n\x1a\n", "paste the text"),
    "cut json": (json.dumps(mid_run())[:-40], "cut short"),
    "other pickle": (pickle.dumps({"loss": [0.5]}), "not a memory snapshot"),
    "protocol 0": (pickle.dumps(mid_run(), 0), "protocol=4"),
    "protocol 1": (pickle.dumps(mid_run(), 1), "protocol=4"),
    "protocol 6": (b"\x80\x06N.", "protocol 6"),
    "cut pickle": (pickle.dumps(mid_run())[:-40], "cut short"),
    "cut gzip": (gzip.compress(pickle.dumps(mid_run()))[:-40], "cut short"),
    "damaged gzip": (damaged_gzip(), "damaged"),
    "negative size": (edited(size=-1), 'impossible "size"'),
    "huge size": (edited(size=2**50), 'impossible "size"'),
    "text for an address": (edited(addr="here"), 'impossible "addr"'),
    "overlap": (pickle.dumps([segment(0, block(MIB)), segment(512, block(MIB))]), "overlap"),
    "deep": (b"\x80\x04" + b"](" * 100_000, "over 64 deep"),
    "deep without marks": (b"\x80\x04" + b"]" * 500_000 + b"a" * 499_999 + b".", "not a memory"),
    "cycle": (b"\x80\x04]\x94h\x00a.", "not a memory snapshot"),
    "far memo": (b"\x80\x04Nr\xff\xff\xff\x7f.", "damaged"),
    "huge string": (b"\x80\x04\x8d" + struct.pack("<Q", 2**62) + b"x", "cut short"),
}


@pytest.mark.parametrize("name", WRONG_FILES)
@pytest.mark.parametrize("command", ["report", "explain"])
def test_names_the_cause(name, command):
    content, expected = WRONG_FILES[name]
    assert expected in refusal(content, command)


@pytest.mark.parametrize("protocol", [2, 4])
def test_a_pickle_runs_nothing(tmp_path, protocol):
    class MakesAFile:
        def __reduce__(self):
            return open, (str(tmp_path / "made"), "w")

    assert "io.open" in refusal(pickle.dumps(mid_run() | {"extra": MakesAFile()}, protocol))
    for save in saved_by_torch, saved_by_old_torch:
        assert "nothing in it was run" in refusal(save(mid_run() | {"extra": MakesAFile()}))
    assert not (tmp_path / "made").exists()


def test_one_list_named_many_times_is_not_walked_many_times():
    crowded = segment(0, *(block(512) for _ in range(20_000)))
    assert 'impossible "blocks"' in refusal(pickle.dumps(snapshot([crowded] * 20_000)))


def gzip_bomb(start, filling):
    """Unpacks to 4 GiB."""
    packer = zlib.compressobj(9, wbits=31)
    first = packer.compress(start) + packer.flush(zlib.Z_FULL_FLUSH)
    mebibyte = packer.compress(filling * (MIB // len(filling))) + packer.flush(zlib.Z_FULL_FLUSH)
    return first + mebibyte * 4096


def zstd_bomb(start, filling):
    """Unpacks to 128 GiB: a raw block, then blocks of one repeated byte."""
    raw = (len(start) << 3).to_bytes(3, "little") + start
    run = ((128 << 10) << 3 | 2).to_bytes(3, "little") + filling
    return b"\x28\xb5\x2f\xfd\x00\x58" + raw + run * (1 << 20)


@pytest.mark.parametrize("pack", [gzip_bomb, zstd_bomb])
@pytest.mark.parametrize(
    ("start", "filling"),
    [
        (b"\x80\x04", b"]"),
        (b"\x80\x04N", b"\x94"),
        (b"\x80\x04N", b"2"),
        (b"\x80\x04\x8e" + struct.pack("<Q", 2**40), b"\0"),
        (b"\x80\x04N.", b"\0"),
        (b"a log\n", b" "),
    ],
)
def test_a_decompression_bomb_meets_a_stated_limit(pack, start, filling):
    assert "times its size" in refusal(pack(start, filling), "explain")


def test_a_trace_that_unpacks_to_gigabytes_of_names(tmp_path):
    (tmp_path / "chunk").write_bytes(b"\1" + record(Kind.STRING, b"x" * 60_000) * 250)
    run_program("zstd", "-q", tmp_path / "chunk")
    content = HEADER + (tmp_path / "chunk.zst").read_bytes() * 1000
    result = capped("report", content, status=None)
    assert "beyond the format's limits" in result.stdout + result.stderr


def test_a_log_is_only_for_explain():
    assert "`vramtrace explain`" in refusal(b"RuntimeError: CUDA error: out of memory")


def test_names_cannot_steer_the_terminal():
    data = mid_run()
    data["device_traces"][0][3]["frames"][1].update(name="a\x1b[2J\nb", filename='/w/\udcff".py')
    content = pickle.dumps(data)
    assert "a?[2J?b" in vramtrace("report", "-", stdin=content).stdout


def test_a_message_given_as_the_path_is_pointed_to_standard_input():
    refusal = vramtrace("explain", "CUDA out of memory.\nTried to allocate 2 GiB", status=2)
    assert "`vramtrace explain -`" in refusal.error_line()


def test_a_log_may_start_with_the_output_of_nvidia_smi():
    assert vramtrace("explain", "-", stdin="| NVIDIA-SMI 580 |\nCUDA error: out of memory").stdout


@pytest.mark.parametrize(
    "words",
    [
        ["run", "--capacity", "24", "true"],
        ["run", "--max-size", "24", "true"],
        ["fit", "--capacity", "24", "true"],
        ["replay", "-", "--capacity", "24"],
        ["predict", "1=a", "2=b", "--capacity", "24"],
        ["report", "-", "--fail-above", "24"],
    ],
    ids=" ".join,
)
def test_a_size_of_a_few_bytes_is_questioned(words):
    assert "is only 24 B: add a unit, as in 24GiB" in vramtrace(*words, status=2).error_line()


def test_a_few_bytes_can_be_meant():
    vramtrace("report", "-", "--fail-above", "24B", stdin=pickle.dumps(mid_run()), status=1)
