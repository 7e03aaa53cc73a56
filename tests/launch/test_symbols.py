"""Native frames get their function, file and line, and keep them when the binary has gone."""

import shutil
import socket
from pathlib import Path

import pytest

from support import (
    PROGRAMS,
    ROOT,
    SIMULATOR,
    TRACER,
    built_program,
    marked_line,
    run_program,
    vramtrace,
    vramtrace_json,
)

SOURCE = PROGRAMS / "launch" / "allocate.c"
INLINED = ("allocate.c", marked_line(SOURCE, "inlined"), "take")

TEMPLATE = """
#include <cstddef>
extern "C" int cudaMalloc(void **, size_t);
namespace video {
template <typename T> struct Buffer {
    void *memory;
    __attribute__((noinline)) int grow(size_t count)
    {
        return cudaMalloc(&memory, count * sizeof(T)) + 1; // mark: grow
    }
};
}
int main(int count, char **) { return video::Buffer<float>().grow(count << 20) - 1; }
"""


@pytest.fixture
def program(tmp_path):
    return Path(shutil.copy(built_program("launch/allocate"), tmp_path))


def trace(tmp_path, *command, **arguments):
    vramtrace("run", "-o", tmp_path / "trace", "--simulate", "t4", *command, **arguments)
    return tmp_path / "trace"


def trace_without_run(tmp_path, program):
    preloading = 'LD_PRELOAD="$0:$LD_PRELOAD" exec "$1" 64'
    words = ["run", "--no-record", "--simulate", "t4", "sh", "-c", preloading, TRACER, program]
    vramtrace(*words, env={"VRAMTRACE_OUTPUT": tmp_path / "trace"})
    return tmp_path / "trace"


def site_in(folder):
    (site,) = vramtrace_json("report", folder)["devices"][0]["sites"]
    return Path(site["file"] or "").name, site["line"] or 0, site["function"]


def test_names_travel_with_the_trace(tmp_path, program):
    folder = trace(tmp_path, program, 64)
    program.unlink()
    assert site_in(folder) == INLINED
    stacks = vramtrace("report", folder, "--by", "stack").stdout
    assert f"allocate.c:{marked_line(SOURCE, 'caller')}" in stacks


def test_an_unfinished_trace_is_named_on_reading(tmp_path, program):
    assert site_in(trace_without_run(tmp_path, program)) == INLINED


def test_a_rebuilt_binary_is_not_believed(tmp_path, program):
    folder = trace_without_run(tmp_path, program)
    run_program(
        "cc", "-g", "-O1", f"-I{ROOT}/include", SOURCE, SIMULATOR / "libcuda.so.1", "-o", program
    )
    assert site_in(folder)[1] == 0
    report = vramtrace("report", folder)
    assert "has changed" in report.stdout + report.stderr


@pytest.mark.parametrize("place", [".", ".debug"])
def test_a_separate_debug_file(tmp_path, program, place):
    debug = tmp_path / place / "allocate.dbg"
    debug.parent.mkdir(exist_ok=True)
    run_program("objcopy", "--only-keep-debug", "--compress-debug-sections", program, debug)
    run_program("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", program)
    assert site_in(trace(tmp_path, program, 64)) == INLINED


def test_without_debug_information_the_function_is_named_and_no_server_is_asked(tmp_path, program):
    run_program("strip", "--strip-debug", program)
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        folder = trace(tmp_path, program, 64, env={"DEBUGINFOD_URLS": url})
        with pytest.raises(BlockingIOError):
            server.accept()
    assert site_in(folder)[1:] == (0, "main")


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_optimised_cpp_is_demangled(tmp_path, compiler):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    source = tmp_path / "video.cpp"
    source.write_text(TEMPLATE)
    runtime = [SIMULATOR / "libcudart.so.13", f"-Wl,-rpath-link,{SIMULATOR}"]
    run_program(compiler, "-g", "-O2", "video.cpp", *runtime, "-o", "video", cwd=tmp_path)
    expected = ("video.cpp", marked_line(source, "grow"), "video::Buffer<float>::grow")
    assert site_in(trace(tmp_path, tmp_path / "video")) == expected


def test_names_replace_a_half_written_chunk(tmp_path, program):
    # After the 20 bytes of the header, the first chunk's start stands in for one that was cut.
    script = '"$0" 64; for file in "$1"/*.vrt; do head -c 60 "$file" | tail -c 40 >>"$file"; done'
    folder = trace(tmp_path, "sh", "-c", script, program, tmp_path / "trace")
    program.unlink()
    assert site_in(folder) == INLINED
    assert vramtrace_json("report", folder)["complete"]


def test_a_damaged_trace_is_left_alone(tmp_path, program):
    script = '"$0" 64; for file in "$1"/*.vrt; do echo not a zstd chunk >>"$file"; done'
    folder = trace(tmp_path, "sh", "-c", script, program, tmp_path / "trace")
    assert next(folder.iterdir()).read_bytes().endswith(b"not a zstd chunk\n")
    assert site_in(folder) == INLINED
