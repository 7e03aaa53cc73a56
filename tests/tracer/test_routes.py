"""Every way to reach the driver is traced, once, and to the right line."""

import pytest

from support import MIB, PROGRAMS, ROOT, SIMULATOR, TRACER, built_program, marked_line, run_program
from support.live_state import state_at
from support.trace import Trace

DRIVER_SOURCE = PROGRAMS / "tracer" / "driver_routes.c"
RUNTIME_SOURCE = PROGRAMS / "tracer" / "runtime_calls.c"


def lines_by_size(trace, source):
    found = [(e.size, e.stack) for e in trace.of_kind("driver_alloc") if e.memory == 0]
    found += [(e.requested, e.stack) for e in trace.of_kind("block_alloc")]
    return sorted((size // MIB, trace.line_in(stack, source)) for size, stack in found)


@pytest.mark.gpu
def test_driver_api_by_each_route(traced):
    recording, trace = traced("driver_routes", "routes")
    marks = ["symbol", "dlsym", "default", "five arguments", "four arguments", "twin"]
    expected = [(size, marked_line(DRIVER_SOURCE, mark)) for size, mark in enumerate(marks, 1)]
    assert lines_by_size(trace, DRIVER_SOURCE) == expected

    (free,) = trace.of_kind("driver_free")
    assert trace.line_in(free.stack, DRIVER_SOURCE) == marked_line(DRIVER_SOURCE, "free")
    (oom,) = recording.json("explain")["ooms"]
    assert oom["site"]["line"] == marked_line(DRIVER_SOURCE, "failure")
    assert oom["request_bytes"] == MIB << 20


@pytest.mark.gpu
def test_runtime_api(traced):
    _, trace = traced("runtime_calls")
    marks = {4: "async", 8: "malloc", 16: "second"}
    expected = [(size, marked_line(RUNTIME_SOURCE, mark)) for size, mark in marks.items()]
    assert lines_by_size(trace, RUNTIME_SOURCE) == expected

    frames = trace.frames(trace.of_kind("driver_alloc")[0].stack)
    own = [(f.function, f.line) for f in frames if f.file.endswith(RUNTIME_SOURCE.name)]
    assert own == [
        ("make_buffer", marked_line(RUNTIME_SOURCE, "malloc")),
        ("main", marked_line(RUNTIME_SOURCE, "caller")),
    ]
    assert not any(frame.module.endswith(TRACER.name) for frame in frames)


@pytest.mark.gpu
def test_device_reset_spares_stream_ordered_memory(traced):
    _, trace = traced("runtime_calls")
    assert state_at(trace, "before reset").direct() == {"device": 16 * MIB, "pinned": 2 * MIB}
    after = state_at(trace, "after reset")
    assert (after.direct(), after.allocated()) == ({}, 4 * MIB)


@pytest.mark.gpu
def test_only_functions_of_a_known_abi_are_swapped(preloaded):
    result = run_program(built_program("tracer/driver_routes"), "old", env=preloaded)
    assert result.stdout.split() == ["libcuda.so.1"] * 3 + [TRACER.name] * 2


def test_the_loader_answers_as_it_would_untraced(preloaded):
    command = built_program("tracer/loader_questions"), "ask", built_program("tracer/libplugin.so")
    untraced = run_program(*command, env={"LD_LIBRARY_PATH": SIMULATOR}).stdout
    assert "absent driver: nothing, with an error" in untraced
    assert "default from a plugin: 1" in untraced
    assert "next from a plugin: libcuda.so.1" in untraced
    assert run_program(*command, env=preloaded).stdout == untraced


def test_a_bypass_by_deepbind_is_reported(preloaded):
    result = run_program(built_program("tracer/loader_questions"), "deepbind", env=preloaded)
    assert "RTLD_DEEPBIND" in result.stderr


def behind_a_front(preloaded, tmp_path, scenario):
    source = PROGRAMS / "tracer" / "libfront.c"
    flags = "-D_GNU_SOURCE", f"-I{ROOT / 'include'}", "-shared", "-fPIC", "-Wl,-Bsymbolic"
    run_program("cc", *flags, source, "-Wl,-soname,libcuda.so.1", "-o", tmp_path / "libcuda.so.1")
    env = preloaded | {"LD_LIBRARY_PATH": tmp_path, "FRONT_DRIVER": SIMULATOR / "libcuda.so.1"}
    run_program(built_program("tracer/behind_front"), scenario, env=env)
    (trace,) = map(Trace, env["VRAMTRACE_OUTPUT"].iterdir())
    return trace


def test_sparse_arrays_and_external_memory(preloaded, tmp_path):
    trace = behind_a_front(preloaded, tmp_path, "mappings")
    assert state_at(trace, "mapped").direct() == {"virtual": 4 * MIB, "imported": 5 * MIB}
    assert state_at(trace, "half unmapped").direct() == {"virtual": 2 * MIB}
    assert state_at(trace, "destroyed").direct() == {}


def test_a_driver_that_fronts_another_counts_once_and_may_be_newer(preloaded, tmp_path):
    trace = behind_a_front(preloaded, tmp_path, "look-up")
    assert [event.size for event in trace.of_kind("driver_alloc")] == [MIB, 2 * MIB]
    (note,) = trace.of_kind("note")
    assert "cuMemFree for CUDA 99000" in note.text


def test_a_runpath_still_finds_its_library(preloaded, tmp_path):
    """A wrapper around dlopen would lose the caller's search path."""
    source = """#include <dlfcn.h>
        int main(void) { return !dlopen("libplugin.so", RTLD_NOW); }"""
    runpath = f"-Wl,--enable-new-dtags,-rpath,{built_program('tracer')}"
    run_program("cc", "-xc", "-", runpath, "-ldl", "-o", tmp_path / "loader", stdin=source)
    assert run_program(tmp_path / "loader", env=preloaded).stderr == ""
