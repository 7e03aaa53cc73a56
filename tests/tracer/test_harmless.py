"""The program runs as it would have, whatever it does to its own process."""

import json
import re
import shutil

import pytest

from support import MIB, PROGRAMS, ROOT, SIMULATOR, TRACER, built_program, marked_line, run_program
from support.live_state import LiveState
from support.trace import Trace

SOURCE = PROGRAMS / "tracer" / "processes.c"


def run(preloaded, *words, status=0):
    result = run_program(built_program("tracer/processes"), *words, env=preloaded, status=status)
    return result, [Trace(path) for path in sorted(preloaded["VRAMTRACE_OUTPUT"].glob("*.vrt"))]


def sizes(trace):
    return [allocation.size // MIB for allocation in trace.of_kind("driver_alloc")]


def test_errno_and_exit_status_are_unchanged(preloaded):
    result, (trace,) = run(preloaded, "errno", status=7)
    assert result.stderr == ""
    assert trace.of_kind("end")[0].maybe_status - 1 == 7


def test_signals_stay_the_programs(preloaded):
    _, (trace,) = run(preloaded, "signals")
    assert trace.of_kind("end")


def test_a_process_without_a_context_leaves_no_file(preloaded):
    run(preloaded, "count")
    run_program("true", env=preloaded)
    assert not preloaded["VRAMTRACE_OUTPUT"].exists()


def test_forked_children_neither_hang_nor_write(preloaded):
    _, (trace,) = run(preloaded, "busy-fork")
    assert sizes(trace) == [1, 2]
    assert not trace.of_kind("range_begin")


@pytest.mark.gpu
def test_each_process_and_image_has_its_own_trace(preloaded):
    _, traces = run(preloaded, "family")
    by_size = {sizes(trace)[0]: trace for trace in traces}
    assert sorted(map(sizes, traces)) == [[1], [2], [3], [4]]
    assert by_size[1].property("pid") == by_size[4].property("pid")
    assert by_size[4].property("argument") == ["processes", "once", "4"]
    assert [size for size, trace in by_size.items() if not trace.of_kind("end")] == [1]


def test_closing_every_descriptor(preloaded, tmp_path):
    _, (trace,) = run(preloaded, "descriptors", tmp_path / "the program's file")
    assert (len(trace.of_kind("range_begin")), sizes(trace)) == (300, [1])


def test_a_library_at_the_address_of_an_unloaded_one(preloaded, tmp_path):
    libraries = [tmp_path / "libfirst.so", tmp_path / "libother.so"]
    for library in libraries:
        shutil.copy(built_program("tracer/libplugin.so"), library)
    result, (trace,) = run(preloaded, "dlclose", *libraries)
    assert len(set(result.stdout.split())) == 1
    modules = [trace.frames(event.stack)[0].module for event in trace.of_kind("driver_alloc")]
    assert modules == [str(library) for library in libraries]


def test_a_coroutines_stack(traced):
    _, trace = traced("processes", "coroutine")
    (allocation,) = trace.of_kind("driver_alloc")
    assert trace.line_in(allocation.stack, SOURCE) == marked_line(SOURCE, "coroutine")


def test_an_unwritable_folder_costs_one_warning(preloaded, tmp_path):
    (tmp_path / "file").touch()
    result, _ = run(preloaded | {"VRAMTRACE_OUTPUT": tmp_path / "file" / "out"}, "errno", status=7)
    (line,) = result.stderr.splitlines()
    assert "cannot record into" in line


def test_no_other_environment_variable_is_kept(preloaded):
    launcher = {"RANK": 3, "WORLD_SIZE": 8, "SLURM_PROCID": 0, "API_TOKEN": "hunter2"}
    _, (trace,) = run(preloaded | launcher, "once", 1)
    assert (trace.property("rank"), trace.property("world_size")) == (["3"], ["8"])
    assert not any("hunter2" in text for text in trace.strings)


def test_the_library_exports_only_hooks_and_needs_only_libc():
    symbols = run_program("nm", "--dynamic", "--defined-only", "--just-symbols", TRACER).stdout
    others = {name for name in symbols.split() if not re.match("cu[A-Z]", name)}
    assert others == {
        "dlsym",
        "dlclose",
        "_exit",
        "_Exit",
        "InitializeInjectionNvtx2",
        "vramtrace_api",
        "vramtrace_note",
    }
    dynamic = run_program("readelf", "--dynamic", TRACER).stdout
    glibc = {"libc.so.6", "libdl.so.2", "libpthread.so.0", "ld-linux-x86-64.so.2"}
    assert {"libc.so.6"} <= set(re.findall(r"NEEDED.*\[(.*)\]", dynamic)) <= glibc
    imports = run_program("nm", "--dynamic", "--undefined-only", TRACER).stdout
    assert not re.findall(r"ZSTD|unw_|_Unwind", imports)


def check_threads(trace, printed):
    """Replaying fails if an address is ever live twice."""
    state = LiveState(trace.events)
    assert (state.driver, state.blocks) == ({}, {})
    allocations = trace.of_kind("driver_alloc", "block_alloc")
    assert len(allocations) == 3 * printed["threads"] * printed["rounds"]
    assert len({allocation.thread for allocation in allocations}) == printed["threads"]
    users = {(a.address, a.thread) for a in trace.of_kind("driver_alloc") if a.address}
    assert len(users) > len({address for address, _ in users})


@pytest.mark.gpu
def test_sixteen_threads(traced):
    recording, trace = traced("threads")
    check_threads(trace, recording.printed())


@pytest.mark.parametrize("sanitizer", ["thread", "address,undefined"])
def test_sixteen_threads_under_a_sanitizer(preloaded, tmp_path, sanitizer):
    """The program is linked with the sanitized tracer, which puts it first as preloading would."""
    build = tmp_path / "build"
    tracer = build / TRACER.relative_to(TRACER.parents[2])
    flags = f"-O1 -g -fsanitize={sanitizer} -fno-sanitize-recover=all"
    run_program(
        "make", "-C", ROOT, f"BUILD={build}", f"CFLAGS={flags}", tracer, env={"MAKEFLAGS": ""}
    )
    driver = preloaded["LD_LIBRARY_PATH"] / "libcuda.so.1"
    source = PROGRAMS / "tracer" / "threads.c"
    program = tmp_path / "threads"
    includes = ["-D_GNU_SOURCE", f"-I{ROOT / 'include'}", f"-Wl,-rpath,{tracer.parent}"]
    run_program("cc", *flags.split(), *includes, source, tracer, driver, "-pthread", "-o", program)

    # Some kernels randomize addresses over more bits than the sanitizers allow for.
    result = run_program("setarch", "-R", program, env=preloaded | {"LD_PRELOAD": ""})
    assert result.stderr == ""
    (path,) = preloaded["VRAMTRACE_OUTPUT"].glob("*.vrt")
    check_threads(Trace(path), json.loads(result.stdout))


def test_beside_the_programs_own_exceptions_zstd_and_libunwind(preloaded, tmp_path):
    """Its stand-ins for those libraries end the process if the tracer ever calls them."""
    names = "ZSTD_createCCtx", "ZSTD_compress2", "ZSTD_trace_compress_begin", "unw_backtrace"
    source = "\n".join(f'extern "C" void {name}() {{ __builtin_abort(); }}' for name in names)
    source += """
        extern "C" int cudaMalloc(void **, unsigned long);
        struct Buffer { void *address; ~Buffer() { cudaMalloc(&address, 1 << 20); } };
        int main() { try { Buffer unwound; throw 42; } catch (int status) { return status; } }"""
    runtime, program = SIMULATOR / "libcudart.so.13", tmp_path / "throwing"
    run_program("c++", "-xc++", "-", "-xnone", runtime, "-rdynamic", "-o", program, stdin=source)
    run_program(program, env=preloaded, status=42)
    assert [sizes(Trace(path)) for path in preloaded["VRAMTRACE_OUTPUT"].iterdir()] == [[1]]
